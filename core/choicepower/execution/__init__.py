"""Chunks, seeds and workers."""
