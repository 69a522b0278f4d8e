"""The reference game: what its roles see, its fixed players and its scores. The turns are those of `signaling`."""
