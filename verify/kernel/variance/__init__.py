"""Mean and variance of the return in a finite-horizon MDP."""
