"""Launches, checks and times kernels on a real GPU, in a process of its own."""
