shardscope_tests(foreign shardscope_foreign shardscope_ocdbt shardscope_orbax shardscope_onnx shardscope_values
    nlohmann_json::nlohmann_json)
