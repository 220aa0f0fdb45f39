"""Mean against variance in a finite-horizon MDP: what each class of policy reaches, and at what cost.

W is the undiscounted return, J its mean and V its variance. A policy is Markov if it sees the time and the
state, reward-aware if it also sees the reward so far, and history-dependent if it sees everything.
"""
