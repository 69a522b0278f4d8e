"""Accelerators. Each is at least twice as fast as the definition that it is tested against."""
