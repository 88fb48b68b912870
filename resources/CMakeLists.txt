add_library(shardscope_resources OBJECT)
qt_add_resources(shardscope_resources resources PREFIX / FILES example.h5 shardscope.svg)
target_link_libraries(shardscope_resources PUBLIC Qt6::Core)
