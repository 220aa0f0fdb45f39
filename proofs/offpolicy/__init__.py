"""Off-policy evaluation with continuous treatments (Kallus and Zhou, AISTATS 2018).

A row has covariates x, a treatment t with logging density Q, and an outcome y with mean m(t, x). The policy
gives the treatment tau(x) and has the value V = E m(tau(x), x). Its weight is w = K((tau - t)/h)/(h*Q).
Algebra is proved over finite sums of every size. An integral is certified exactly if it is of a polynomial,
and otherwise proved as a limit of Riemann sums. The Gaussian's are sympy's, and what needs measure theory is
cited."""
