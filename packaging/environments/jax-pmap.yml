# An older JAX, which still has PmapSharding and GSPMDSharding.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - jax=0.6.2
  - jaxlib=0.6.2=cpu*
  - python-flatbuffers=25.12
  - h5py=3.16
  - pytest=9.1
