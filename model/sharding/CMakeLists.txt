shardscope_library(sharding PUBLIC shardscope_core PRIVATE Boost::headers)
