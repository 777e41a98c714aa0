"""The measured table of suites and Paddles: how it is measured, stored and shown."""
