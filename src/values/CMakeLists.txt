ptxstat_layer(values USES ir)
