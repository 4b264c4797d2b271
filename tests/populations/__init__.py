"""The script that fits the built-in populations."""
