"""The gadget for any clauses J and variables I, and a return that is 0 with some chance.

`pos[j, i]` and `neg[j, i]` are 1 where clause j holds variable i or its negation. A Markov policy picks those
literals with the probabilities `p[j, i]` and `q[j, i]`, and plays b at variable i with the probability
`b[i]`."""

from verify.reductions import Formula, gadget

# The rewards are read from the gadget of (x or not x), which offers both literals and both actions.
_, _CLAUSE, _VARIABLE, _ = gadget(Formula(1, [(1, -1)])).actions
_REWARDS = [str(reward) for [(_, _, reward)] in (*_CLAUSE, *_VARIABLE)]

FORMULA = {"formula": "pos, neg in Real(J, I)"}
POLICY = {
    "policy": "p, q in Real(J, I)",
    "signs": "p >= 0 and q >= 0",
    "picks": "sum(p + q, axis=1) == 1",
    "plays": "b in Real(I) and 0 <= b <= 1",
}
OFFERED = FORMULA | {"offered": "p <= pos and q <= neg"}
LITERALS = {
    "Assignment(x)": "x*(1 - x) == 0",
    "true(x)": "pos @ x + neg @ (1 - x)",  # how many literals of each clause
}
GADGET = dict(zip(("positive", "negated", "pay_a", "pay_b"), _REWARDS, strict=True)) | {
    # The mean of what is 0 on the sink's branch, and has these values by the literal's sign and the action.
    "average(pa, pb, qa, qb)": "sum(p*((1 - b)*pa + b*pb) + q*((1 - b)*qa + b*qb))/(len(J) + 1)",
    "mean": "average(positive + pay_a, positive + pay_b, negated + pay_a, negated + pay_b)",
    "variance": "average((positive + pay_a)**2, (positive + pay_b)**2, (negated + pay_a)**2,"
    " (negated + pay_b)**2) - mean**2",
    # A run that leaves its literal false ends up if that is positive, and down if it is negated.
    "up": "sum(p*(1 - b))",
    "down": "sum(q*b)",
    "NeverFalse": "p*(1 - b) == 0 and q*b == 0",
}

# The sink's branch returns 0 with probability s, and any other run k returns w[k] with probability p[k].
RUNS = {"returns": "p, w in Real(K)", "sink": "s > 0", "runs": "p >= 0", "total": "s + sum(p) == 1"}
RETURN = {"mean": "p @ w", "variance": "s*mean**2 + p @ (w - mean)**2"}
