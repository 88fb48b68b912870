shardscope_library(core PUBLIC fmt::fmt Threads::Threads PRIVATE Boost::headers)
