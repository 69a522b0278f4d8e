"""The PettingZoo views of the naming games. A whole run of a population is one episode."""
