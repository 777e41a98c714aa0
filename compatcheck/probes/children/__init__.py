"""Scripts that run in a child. Most run in the checked Python, which may be 2.7."""
