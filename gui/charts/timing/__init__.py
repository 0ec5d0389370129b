"""Times from a real GPU: running, sweeping, and their charts."""
