shardscope_library(notation PUBLIC shardscope_snapshot PRIVATE PkgConfig::RE2)
