# Compilers and libraries for a build without root, and for the wheel.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=16
  - conda-gcc-specs # makes the compiler and the linker look in this environment
  - binutils
  - sysroot_linux-64=2.28 # the oldest glibc that the wheel runs on
  - cmake
  - ninja
  - pkg-config
  - ccache
  - patch # this and the next two fetch QCustomPlot
  - curl
  - xz

  - qt6-main=6.12
  - libgl-devel
  - font-inter
  - font-ttf-dejavu-sans-mono # holds DejaVu Sans
  - hdf5=2.*=nompi*
  - nlohmann_json
  - cli11
  - fmt=12
  - libboost-devel
  - cereal
  - re2
  - flatbuffers
  - libprotobuf
  - zstd
  - zlib
  - minizip=4
  - blosc=1.21

  # For the tests.
  - gtest
  - gmock
  - python=3.12
  - h5py
  - pytest
  - poppler

  # For the wheel.
  - freetype # has the licence texts that libfreetype6 lacks
  - patchelf
  - pip
  - setuptools
  - wheel
