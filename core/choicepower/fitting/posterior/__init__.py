"""What follows from a fit's posterior: predictions, checks, cross-validation and draws."""
