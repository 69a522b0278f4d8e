"""The regret bandits in play. An episode is one horizon of rounds."""
