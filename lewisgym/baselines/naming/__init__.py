"""The agents of the naming games. The same kernels run whole populations and drive single seats."""
