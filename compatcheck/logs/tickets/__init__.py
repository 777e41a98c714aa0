"""The facts that a person states in a support ticket."""
