"""The TOML of `matrices/` as frozen records; errors name the file and the key."""
