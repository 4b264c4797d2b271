"""The numerical work, on plain arrays, for any model."""
