find_package(GTest REQUIRED GLOBAL)
include(GoogleTest)

add_custom_target(tests)
add_dependencies(tests shardscope)

add_subdirectory(support)
add_subdirectory(model)
