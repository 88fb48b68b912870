find_package(GTest REQUIRED GLOBAL)
include(GoogleTest)

add_custom_target(tests)
add_dependencies(tests shardscope)

add_subdirectory(support)
add_subdirectory(model)
add_subdirectory(cli)
add_subdirectory(recorder)
add_subdirectory(bench)
if(SHARDSCOPE_FUZZ)
    add_subdirectory(fuzz)
endif()
