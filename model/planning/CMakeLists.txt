shardscope_library(planning PUBLIC shardscope_notation PRIVATE PkgConfig::RE2)
