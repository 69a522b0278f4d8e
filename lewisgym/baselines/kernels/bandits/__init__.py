"""The regret agents and their game in one compiled loop. A file holds the indices that plug into `loop`."""
