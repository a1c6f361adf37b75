# ptxstat_layer(NAME [USES layer...] [PACKAGES pkg-config-name...] [SOURCES generated...])
#
# Builds the current folder as the library ptxstat_NAME. Its headers are included as "NAME/file.h" through
# a link that only the layers that use it can see, so an include against the arrows fails to build.
function(ptxstat_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PACKAGES;SOURCES")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "*.c")
    list(REMOVE_ITEM sources "${CMAKE_CURRENT_SOURCE_DIR}/main.c")
    add_library(ptxstat_${name} STATIC ${sources} ${arg_SOURCES})

    set(include_dir "${PROJECT_BINARY_DIR}/include/${name}")
    file(MAKE_DIRECTORY "${include_dir}")
    # Making the link anew would take it away for a moment from a linter that reads this build.
    if(NOT EXISTS "${include_dir}/${name}")
        file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_dir}/${name}" SYMBOLIC)
    endif()
    target_include_directories(ptxstat_${name} PUBLIC "${include_dir}")

    list(TRANSFORM arg_USES PREPEND ptxstat_)
    target_link_libraries(ptxstat_${name} PUBLIC ${arg_USES})
    if(arg_PACKAGES)
        pkg_check_modules(${name}_packages REQUIRED QUIET IMPORTED_TARGET GLOBAL ${arg_PACKAGES})
        target_link_libraries(ptxstat_${name} PUBLIC PkgConfig::${name}_packages)
    endif()
endfunction()
