"""Choosing problems: criteria applied to candidates, and the searches that use them."""
