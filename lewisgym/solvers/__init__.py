"""Numerical work that measures and learners share: IB annealing, allocations and logistic fits."""
