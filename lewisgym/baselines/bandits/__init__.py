"""The agents that minimize regret, a file for each paper. Their accelerators are in `kernels.bandits`."""
