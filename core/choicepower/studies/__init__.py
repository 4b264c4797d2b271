"""The entry points: each joins inputs, measures and a result."""
