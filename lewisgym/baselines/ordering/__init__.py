"""Agents that order items from comparisons (Bergström, Carlsson, Dubhashi and Johansson 2024)."""

from lewisgym.baselines.ordering.ranker import Ranker

__all__ = ["Ranker"]
