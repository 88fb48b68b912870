add_subdirectory(cli)

add_executable(shardscope main.cpp)
target_link_libraries(shardscope PRIVATE shardscope_cli)
set_target_properties(shardscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
