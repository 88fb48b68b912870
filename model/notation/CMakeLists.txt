find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)

shardscope_library(notation PUBLIC shardscope_snapshot PRIVATE PkgConfig::RE2)
