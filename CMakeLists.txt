cmake_minimum_required(VERSION 3.25...3.30)
# FindHDF5 compiles a C program.
project(shardscope VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Viewer for sharded arrays and device memory")

option(SHARDSCOPE_GUI "Build the window and the figures; without them no Qt is needed" ON)
option(SHARDSCOPE_TESTS "Configure the tests (built by the target `tests`)" ON)
option(SHARDSCOPE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(SHARDSCOPE_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)
set(SHARDSCOPE_QCUSTOMPLOT "" CACHE PATH "A folder with qcustomplot.cpp and .h, to build in place of an installed QCustomPlot")

include(packaging/cmake/targets.cmake)

add_subdirectory(model)
if(SHARDSCOPE_GUI)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Svg PrintSupport)
    include(packaging/cmake/qcustomplot.cmake)
    add_subdirectory(resources)
    add_subdirectory(widgets)
endif()
add_subdirectory(app)
include(packaging/cmake/install.cmake)
if(SHARDSCOPE_TESTS)
    enable_testing()
    add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
