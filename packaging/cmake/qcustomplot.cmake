# Defines QCustomPlotQt6::QCustomPlotQt6: the installed library, or one built from the source that the user names.
if(NOT SHARDSCOPE_QCUSTOMPLOT)
    find_package(QCustomPlotQt6 REQUIRED)
    return()
endif()

add_library(qcustomplot STATIC ${SHARDSCOPE_QCUSTOMPLOT}/qcustomplot.cpp ${SHARDSCOPE_QCUSTOMPLOT}/qcustomplot.h)
add_library(QCustomPlotQt6::QCustomPlotQt6 ALIAS qcustomplot)
set_target_properties(qcustomplot PROPERTIES AUTOMOC ON UNITY_BUILD OFF CXX_STANDARD 17)
target_compile_options(qcustomplot PRIVATE -w)
target_include_directories(qcustomplot SYSTEM PUBLIC ${SHARDSCOPE_QCUSTOMPLOT})
target_link_libraries(qcustomplot PUBLIC Qt6::Widgets Qt6::PrintSupport)
