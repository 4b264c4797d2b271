"""Independent calculations and builders that tests share."""
