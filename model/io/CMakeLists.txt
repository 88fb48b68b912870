find_package(FlatBuffers REQUIRED GLOBAL)
find_package(zstd REQUIRED GLOBAL)
# From version 22, Protobuf needs Abseil, which only its own package file says. Debian 12 has no such file.
find_package(Protobuf CONFIG QUIET GLOBAL)
if(NOT Protobuf_FOUND)
    # A shared Protobuf would be loaded and relocated at every start.
    set(Protobuf_USE_STATIC_LIBS ON)
    find_package(Protobuf REQUIRED GLOBAL)
endif()

# Compiles NAME.proto of the current folder into `target`, whose sources then include NAME.pb.h.
function(shardscope_proto target name)
    set(generated ${CMAKE_CURRENT_BINARY_DIR}/${name}.pb)
    add_custom_command(OUTPUT ${generated}.cc ${generated}.h
        COMMAND protobuf::protoc --cpp_out=${CMAKE_CURRENT_BINARY_DIR} ${name}.proto
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} DEPENDS ${name}.proto)
    target_sources(${target} PRIVATE ${generated}.cc ${generated}.h)
    target_include_directories(${target} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${target} PUBLIC protobuf::libprotobuf-lite)
endfunction()

shardscope_add_subdirectories()
