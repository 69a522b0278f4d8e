"""Trackers, which score whatever agent plays while it learns."""
