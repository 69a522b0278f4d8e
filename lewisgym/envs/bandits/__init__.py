"""The views of a regret bandit. An episode is one horizon of rounds."""
