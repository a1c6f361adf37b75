ptxstat_layer(server USES store answer gate PACKAGES libmicrohttpd zlib)
if(PTXSTAT_WEB)
    ptxstat_embed_page(ptxstat_server)
endif()
