# TensorFlow with Keras.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - tensorflow=2.19.1=cpu*
  - keras=3.15
  - h5py=3.16
  - pytest=9.1
