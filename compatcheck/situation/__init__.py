"""The facts, the user's intent, and what the matrix lets us infer from them."""
