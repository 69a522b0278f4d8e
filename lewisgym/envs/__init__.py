"""Gymnasium, vector and PettingZoo views of the games, evaluation wrappers, and the SB3 adapter."""
