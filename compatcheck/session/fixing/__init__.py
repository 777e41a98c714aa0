"""`compatcheck fix`: the only code that changes an environment."""
