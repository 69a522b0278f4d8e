"""Agents that find the best policy under linear constraints (Carlsson, Basu, Johansson and Dubhashi 2024)."""
