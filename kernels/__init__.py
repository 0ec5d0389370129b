"""The built-in lessons, one folder each."""
