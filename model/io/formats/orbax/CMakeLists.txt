shardscope_library(orbax PUBLIC shardscope_input PRIVATE shardscope_paths shardscope_zarr Boost::headers)
