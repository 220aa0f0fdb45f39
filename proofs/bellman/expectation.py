"""The Bellman expectation equations of a policy."""

import verify
from proofs.bellman.notation import lookahead
from verify import Result, claim

V_FROM_Q = "all(v[s] == sum(pi[s, a]*q[s, a] for a in A) for s in S)"
Q_FROM_V = f"all(q[s, a] == {lookahead('v')} for s in S for a in A)"


def eliminating(outer: str, inner: str) -> Result:
    """sympy substitutes the inner equation into the outer one, and the kernel checks the result."""
    from sympy import Eq

    from verify.symbolic import ForAll, substitute, to_sympy

    equation, ranges = to_sympy(outer), []
    while isinstance(equation, ForAll):
        equation, ranges = equation.function, [*ranges, *equation.limits]
    closed = Eq(equation.lhs, substitute(equation.rhs, to_sympy(inner)), evaluate=False)
    return verify.prove(ForAll(closed, *ranges), {"v from q": V_FROM_Q, "q from v": Q_FROM_V})


@claim("bellman.expectation-v-q.v")
def an_equation_for_v_alone() -> Result:
    """Substitute q into the equation for v: choose an action, then a next state, and you are back at v."""
    return eliminating(V_FROM_Q, Q_FROM_V)


@claim("bellman.expectation-v-q.q")
def an_equation_for_q_alone() -> Result:
    """Substitute v into the equation for q: draw a next state, then an action, and you are back at q."""
    return eliminating(Q_FROM_V, V_FROM_Q)
