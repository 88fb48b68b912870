shardscope_library(ocdbt PUBLIC shardscope_core PRIVATE Boost::headers protobuf::libprotobuf-lite
    $<IF:$<TARGET_EXISTS:zstd::libzstd_static>,zstd::libzstd_static,zstd::libzstd_shared>)
