find_package(CLI11 REQUIRED)

shardscope_library(cli
    PUBLIC shardscope_snapshot shardscope_loading
    PRIVATE shardscope_analysis shardscope_comparison shardscope_lookup shardscope_packing shardscope_planning
            CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS SHARDSCOPE_VERSION="${PROJECT_VERSION}")
