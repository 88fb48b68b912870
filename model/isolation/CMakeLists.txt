find_package(cereal REQUIRED GLOBAL)

shardscope_library(isolation PUBLIC shardscope_snapshot PRIVATE cereal::cereal)
