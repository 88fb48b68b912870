find_package(Eigen3 REQUIRED GLOBAL)

shardscope_library(packing
    PUBLIC shardscope_snapshot
    PRIVATE shardscope_hdf5_writing shardscope_loading shardscope_lookup shardscope_onnx Eigen3::Eigen)
