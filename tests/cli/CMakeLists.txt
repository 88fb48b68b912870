shardscope_tests(cli shardscope_cli nlohmann_json::nlohmann_json)
