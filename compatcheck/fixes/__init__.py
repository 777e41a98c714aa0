"""From problems to one plan, and from the plan to commands."""
