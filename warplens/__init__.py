"""WarpLens shows how a CUDA launch maps threads onto work."""
