"""Puts what is wrong or slow in a launch into words, with the usual remedy."""
