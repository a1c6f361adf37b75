ptxstat_layer(pipeline USES input ptx analyses)
