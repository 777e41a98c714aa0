"""Rules on what the job imports: its packages and the files beside it."""
