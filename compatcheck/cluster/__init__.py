"""Comparing the reports of a cluster's nodes."""
