"""Files that say how an environment is to be built, read without running any of them."""
