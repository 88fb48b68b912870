shardscope_qt_library(export PUBLIC shardscope_figures PRIVATE Qt6::Svg)
