"""Starting a job for `compatcheck run`, so that it cannot tell that it is watched."""
