shardscope_library(sharding PUBLIC shardscope_core PRIVATE Boost::headers)
# Or an older Boost's hash would use std::unary_function, which libc++ has removed.
if(Boost_VERSION VERSION_LESS 1.81)
    target_compile_definitions(shardscope_sharding PRIVATE BOOST_NO_CXX98_FUNCTION_BASE=)
endif()
