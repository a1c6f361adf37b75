ptxstat_layer(render USES gate ptx PACKAGES jansson libgvc)
