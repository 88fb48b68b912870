find_package(CLI11 REQUIRED)

shardscope_library(cli
    PUBLIC shardscope_snapshot shardscope_loading
    PRIVATE shardscope_planning shardscope_comparison
    PRIVATE shardscope_analysis shardscope_lookup
    PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(shardscope_cli PRIVATE shardscope_packing)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS SHARDSCOPE_VERSION="${PROJECT_VERSION}")
