"""The nouns: lessons, launches, buffers, devices and findings, with their files and limits."""
