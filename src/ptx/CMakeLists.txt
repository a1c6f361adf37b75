find_package(FLEX 2.6 REQUIRED)
find_package(BISON 3.7 REQUIRED)
bison_target(parser parser.y ${CMAKE_CURRENT_BINARY_DIR}/parser.tab.c
             DEFINES_FILE ${CMAKE_CURRENT_BINARY_DIR}/parser.tab.h COMPILE_FLAGS "-Wall -Werror")
flex_target(lexer lexer.l ${CMAKE_CURRENT_BINARY_DIR}/lexer.yy.c)
add_flex_bison_dependency(lexer parser)
# flex defines accessors that it does not declare, and functions that we do not call.
set_source_files_properties(${FLEX_lexer_OUTPUTS} PROPERTIES COMPILE_OPTIONS
    "-Wno-missing-prototypes;-Wno-unused-function;-Wno-unused-parameter;-Wno-sign-compare")
# GCC would take bison's union of values apart, and stall on putting it together at every reduction.
set_source_files_properties(${BISON_parser_OUTPUT_SOURCE} PROPERTIES COMPILE_OPTIONS
    "-Wno-unused-but-set-variable;$<$<C_COMPILER_ID:GNU>:-fno-tree-sra>")

ptxstat_layer(ptx USES ir SOURCES ${BISON_parser_OUTPUTS} ${FLEX_lexer_OUTPUTS})
target_include_directories(ptxstat_ptx PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

ptxstat_embed(ptxstat_ptx form_files "${CMAKE_CURRENT_SOURCE_DIR}/forms/table/*.forms")
