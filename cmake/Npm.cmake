# cmake [-Dtools=ON] -P cmake/Npm.cmake
#
# Installs web/package-lock.json into web/node_modules, unless it is there already. `tools` adds the type
# checker, the linters and Playwright. All build folders share the one installation.
cmake_minimum_required(VERSION 3.22)
get_filename_component(web "${CMAKE_CURRENT_LIST_DIR}/../web" ABSOLUTE)
set(stamp "${web}/node_modules/.installed")

# npm leaves out an optional package that asks for a later Node.js. That of esbuild asks for 18, but holds only a
# native program. The setting is known up to npm 8.
execute_process(COMMAND node --version OUTPUT_VARIABLE node_version)
string(REGEX MATCH "[0-9]+" node_version "${node_version}")
if(node_version LESS 18)
    set(ENV{npm_config_node_version} 18.0.0)
endif()

file(SHA256 "${web}/package-lock.json" wanted)
string(APPEND wanted " for Node.js ${node_version}")
set(omit --omit=dev)
if(tools)
    string(APPEND wanted " with tools")
    set(omit --include=dev)
endif()
if(EXISTS "${stamp}")
    file(READ "${stamp}" installed)
    if(installed MATCHES "^${wanted}")
        return()
    endif()
endif()

execute_process(COMMAND npm ci ${omit} --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error
                WORKING_DIRECTORY "${web}" RESULT_VARIABLE failure)
if(failure)
    message(FATAL_ERROR "'npm ci' failed (${failure}). -DPTXSTAT_WEB=OFF builds all but the page without it.")
endif()
file(WRITE "${stamp}" "${wanted}")
