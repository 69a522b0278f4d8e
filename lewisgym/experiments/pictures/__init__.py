"""The pictures of a results folder. Each takes `Results` of one game, and returns a figure or None."""
