find_package(ZLIB REQUIRED GLOBAL)
pkg_check_modules(BLOSC REQUIRED IMPORTED_TARGET GLOBAL blosc)

shardscope_library(compressed PUBLIC shardscope_input PRIVATE PkgConfig::BLOSC ZLIB::ZLIB
    $<IF:$<TARGET_EXISTS:zstd::libzstd_static>,zstd::libzstd_static,zstd::libzstd_shared>)
