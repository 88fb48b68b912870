shardscope_library(viewmodel PUBLIC shardscope_paths PRIVATE shardscope_memory Boost::headers)
