"""Agents that find the best policy under linear constraints (Carlsson, Basu, Johansson and Dubhashi 2024)."""

from lewisgym.baselines.constrained.explorer import Explorer

__all__ = ["Explorer"]
