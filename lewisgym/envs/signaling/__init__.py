"""The two-player signaling games in play. One round is one episode."""
