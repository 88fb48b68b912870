# The oldest Python that the recorder supports, with no framework, and the tools that build and install it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.10
  - h5py=3.16
  - git
  - pip
  - setuptools
  - pytest=9.1
