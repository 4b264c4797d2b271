"""Likelihoods of observed answers, and running any estimator on them."""
