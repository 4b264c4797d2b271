"""The edge: files, names and settings become validated objects here, once."""
