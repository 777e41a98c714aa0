"""`--deep`: real trials, in children with deadlines."""
