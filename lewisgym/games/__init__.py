"""The rules of the games, as data. Build one with `lewisgym.game`."""
