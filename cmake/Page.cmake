# The major version of a program on PATH, or 0.
function(major_version_of program result)
    execute_process(COMMAND ${program} --version OUTPUT_VARIABLE version ERROR_QUIET)
    string(REGEX MATCH "[0-9]+" major "${version} 0")
    set(${result} ${major} PARENT_SCOPE)
endfunction()

# ptxstat_embed_page(TARGET)
#
# Bundles web/ with esbuild and compiles it into TARGET as `const EmbeddedFiles page_bundle`.
function(ptxstat_embed_page target)
    major_version_of(node node_version)
    major_version_of(npm npm_version)
    if(node_version LESS 12 OR npm_version LESS 7)
        message(WARNING "'html' and 'serve' are left out of this build: their page needs Node.js 12 and npm 7, or "
                        "later ones. -DPTXSTAT_WEB=OFF leaves them out without this warning.")
        return()
    endif()
    set(web "${PROJECT_SOURCE_DIR}/web")
    set(output "${CMAKE_CURRENT_BINARY_DIR}/page_bundle.c")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${web}/src/*")
    add_custom_command(
        OUTPUT "${output}"
        COMMAND ${CMAKE_COMMAND} -P "${PROJECT_SOURCE_DIR}/cmake/Npm.cmake"
        COMMAND node "${web}/bundle.js" "${output}"
        DEPENDS ${sources} "${web}/bundle.js" "${web}/package-lock.json" "${web}/tsconfig.json"
        COMMENT "Bundling the page"
        VERBATIM)
    target_sources(${target} PRIVATE "${output}")
    target_compile_definitions(${target} PRIVATE PTXSTAT_WEB)
endfunction()
