# Each NAME_fuzzer.cpp becomes a libFuzzer program, whose seeds are in NAME_corpus. The target `fuzzers` builds them all.
# A program is linked to the model libraries whose headers it includes.
add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    file(STRINGS ${source} libraries REGEX "^#include \"model/")
    list(TRANSFORM libraries REPLACE "^.*/([a-z0-9_]+)/[^/]*$" "shardscope_\\1")
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${libraries})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
endforeach()
