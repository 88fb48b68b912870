shardscope_library(lookup PUBLIC shardscope_values PRIVATE shardscope_paths Boost::headers)
