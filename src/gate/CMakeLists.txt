ptxstat_layer(gate USES pipeline store)
