"""From CUDA source to kernels: NVRTC, host-code removal, PTX and debug information."""
