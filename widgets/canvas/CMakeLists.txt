shardscope_qt_library(canvas PUBLIC shardscope_theme PRIVATE QCustomPlotQt6::QCustomPlotQt6 Qt6::PrintSupport)
