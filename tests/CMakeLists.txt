# Each unit/test_*.c is one cmocka program; the other files there are shared by all of them.
pkg_check_modules(cmocka REQUIRED QUIET IMPORTED_TARGET cmocka)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.c)
file(GLOB programs CONFIGURE_DEPENDS unit/test_*.c)
list(REMOVE_ITEM sources ${programs})

add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC unit)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC PkgConfig::cmocka ptxstat_render)

foreach(source ${programs})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

# The toolkit's occupancy calculator is a plain C header. Without it, its test is skipped.
# The nvcc on PATH may be a script, so it is asked where its toolkit is.
execute_process(COMMAND nvcc --dryrun -E x.cu ERROR_VARIABLE nvcc_plan)
string(REGEX MATCH "#\\$ TOP=([^\n]*)" toolkit_line "${nvcc_plan}")
find_path(CUDA_OCCUPANCY_FOLDER cuda_occupancy.h HINTS "${CMAKE_MATCH_1}/include")
if(CUDA_OCCUPANCY_FOLDER)
    target_include_directories(test_occupancy SYSTEM PRIVATE "${CUDA_OCCUPANCY_FOLDER}")
endif()

# Each fuzz/*.c is a libFuzzer program, in a build with clang that has this among its sanitizers.
if(PTXSTAT_SANITIZE MATCHES "fuzzer-no-link")
    file(GLOB targets CONFIGURE_DEPENDS fuzz/*.c)
    foreach(source ${targets})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE ptxstat_pipeline)
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    endforeach()
    target_link_libraries(fuzz_ptx PRIVATE ptxstat_render)
endif()
