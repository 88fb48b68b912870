# Current JAX, with the libraries whose trees people record, and what runs a notebook.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - jax=0.10.2
  - jaxlib=0.10.2=cpu*
  - optax=0.2.8
  - flax=0.12.6
  - python-flatbuffers=25.12
  - h5py=3.16
  - ipykernel
  - nbclient
  - pytest=9.1
