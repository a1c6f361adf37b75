ptxstat_layer(analyses USES values results)
