"""The part of the simulator that Numba compiles. It is imported only to fill the cache of machine code."""
