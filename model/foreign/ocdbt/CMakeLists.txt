shardscope_library(ocdbt PUBLIC shardscope_core PRIVATE Boost::headers zstd::libzstd_static)
