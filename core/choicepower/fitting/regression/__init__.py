"""Effects of groups, conditions and covariates on the parameters: from formula to result."""
