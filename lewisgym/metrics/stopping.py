"""The stopping rule of iterated learning (Carlsson, Dubhashi and Regier 2024)."""

import numpy as np

LEAST_RECORDS = 15
RECENT_RECORDS = 10
SPAN = 0.1
"""Bits."""


def has_settled(records: np.ndarray) -> np.ndarray:
    """(...) whether runs' (..., records, measures) are enough, and the recent ones close in every measure."""
    recent = records[..., -RECENT_RECORDS:, :]
    return (np.ptp(recent, axis=-2) <= SPAN).all(-1) & (records.shape[-2] >= LEAST_RECORDS)
