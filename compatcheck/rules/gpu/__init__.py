"""Rules on accelerators, their drivers and their libraries."""
