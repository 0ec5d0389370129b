"""Answers questions about a simulated launch, one file for each."""
