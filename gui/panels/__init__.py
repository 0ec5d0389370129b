"""The panels round the maps, one file for each."""
