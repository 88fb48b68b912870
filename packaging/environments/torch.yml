# PyTorch, ONNX Runtime to run exported lookups beside it, and what runs a notebook.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu=2.10.0
  - onnx=1.21
  - onnxruntime=1.24.2=*cpu*
  - h5py=3.16
  - ipykernel
  - nbclient
  - pytest=9.1
