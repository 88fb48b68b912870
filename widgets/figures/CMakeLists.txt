shardscope_qt_library(figures
    PUBLIC shardscope_canvas shardscope_arrangement shardscope_analysis shardscope_comparison shardscope_planning
           shardscope_lookup shardscope_values
    PRIVATE QCustomPlotQt6::QCustomPlotQt6)
