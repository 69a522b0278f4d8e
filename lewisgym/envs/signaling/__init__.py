"""The views of a two-player signaling game. One round is one episode."""
