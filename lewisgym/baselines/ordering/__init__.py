"""Agents that order items from comparisons (Bergström, Carlsson, Dubhashi and Johansson 2024)."""
