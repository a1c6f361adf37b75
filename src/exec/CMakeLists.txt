ptxstat_layer(exec USES values results)
