"""Runs PTX on the CPU, a warp at a time."""
