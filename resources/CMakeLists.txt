add_library(shardscope_resources OBJECT)
file(GLOB examples CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} examples/*.h5)
qt_add_resources(shardscope_resources resources PREFIX / FILES example.h5 ${examples} shardscope.svg)
target_link_libraries(shardscope_resources PUBLIC Qt6::Core)
