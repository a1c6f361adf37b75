ptxstat_layer(ir USES base)
