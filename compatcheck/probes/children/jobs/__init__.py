"""The small jobs that --deep runs with a suite, in the checked interpreter."""
