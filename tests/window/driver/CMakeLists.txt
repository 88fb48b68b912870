find_package(Qt6 REQUIRED COMPONENTS Test GLOBAL)
shardscope_qt_library(window_driver PUBLIC shardscope_gui Qt6::Test)
