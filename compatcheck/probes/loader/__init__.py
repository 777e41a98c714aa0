"""Where the system's loader and Paddle's would find native libraries."""
