"""Small networks, one per seed, trained together as one PyTorch program on the CPU or a GPU."""
