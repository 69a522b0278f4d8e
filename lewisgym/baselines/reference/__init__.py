"""Agents for the reference game: the RSA recursion, agents who reason by it, and those who learn."""
