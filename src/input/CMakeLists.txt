ptxstat_layer(input USES base results PACKAGES libelf libdw>=0.186 libarchive libzstd liblz4 zlib jansson sqlite3)
