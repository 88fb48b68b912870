shardscope_library(functions
    PUBLIC shardscope_snapshot
    PRIVATE shardscope_foreign_input shardscope_notation shardscope_symbolic flatbuffers::flatbuffers)
shardscope_proto(shardscope_functions op_sharding)

find_program(FLATC flatc REQUIRED)
add_custom_command(OUTPUT exported_generated.h
    COMMAND ${FLATC} --cpp ${CMAKE_CURRENT_SOURCE_DIR}/exported.fbs
    DEPENDS exported.fbs)
target_sources(shardscope_functions PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/exported_generated.h)
