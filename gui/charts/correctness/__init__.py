"""A result against its reference: the verdict, the error map and the histogram."""
