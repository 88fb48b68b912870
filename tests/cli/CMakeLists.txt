shardscope_tests(cli shardscope_cli nlohmann_json::nlohmann_json)
add_dependencies(cli_tests shardscope)
