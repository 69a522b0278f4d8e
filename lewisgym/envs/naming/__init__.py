"""The naming games in play. A whole run of a population is one episode."""
