ptxstat_layer(sass USES ir)
