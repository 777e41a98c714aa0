"""The installed Paddle: its files, its build and its native core."""
