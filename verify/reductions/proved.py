"""Textbook reductions written in the statement language, so that each is proved for all instances."""

from verify.reductions.colorings import THREE_COLORING
from verify.reductions.defined.definition import Texts, read_definition
from verify.reductions.defined.running import Running
from verify.reductions.graphs import CLIQUE, INDEPENDENT_SET, VERTEX_COVER
from verify.reductions.problem import Problem
from verify.reductions.reduction import Reduction
from verify.reductions.sat import THREE_SAT
from verify.reductions.setsystems import SET_COVER


def _defined(
    source: Problem, target: Problem, *, name: str, size_bound: tuple[int, int], **texts: Texts
) -> Reduction:
    """As `Reduction.defined`, but the text is read at its first use, so that commands start sooner."""
    maps = Running(lambda: read_definition(source, target, **{"let": {}, **texts}))
    return Reduction(source, target, maps.instance, maps.forward, maps.backward, name, size_bound)


# A set is independent exactly when the other vertices cover every edge.
INDEPENDENT_SET_TO_VERTEX_COVER = _defined(
    INDEPENDENT_SET,
    VERTEX_COVER,
    instance={"V": "V", "E": "E", "k": "len(V) - k"},
    forward={"S": "{v for v in V if v not in S}"},
    backward={"S": "{v for v in V if v not in S2}"},
    name="independent-set-to-vertex-cover",
    size_bound=(3, 1),
)

INDEPENDENT_SET_TO_CLIQUE = _defined(
    INDEPENDENT_SET,
    CLIQUE,
    instance={"V": "V", "E": "{(u, v) for u in V for v in V if u != v and (u, v) not in E}", "k": "k"},
    forward={"S": "S"},
    backward={"S": "S2"},
    name="independent-set-to-clique",
    size_bound=(3, 2),
)

# E has each edge both ways round, and so do the elements.
VERTEX_COVER_TO_SET_COVER = _defined(
    VERTEX_COVER,
    SET_COVER,
    instance={"U": "E", "J": "V", "F[w]": "{(u, v) for u, v in E if u == w or v == w}", "k": "k"},
    forward={"S": "S"},
    backward={"S": "S2"},
    name="vertex-cover-to-set-cover",
    size_bound=(10, 1),
)

# A vertex for each slot of each clause. Edges join a clause's slots, and those with opposite literals.
THREE_SAT_TO_INDEPENDENT_SET = _defined(
    THREE_SAT,
    INDEPENDENT_SET,
    let={"true[c in C, j in 3]": "A[variable[c, j]] == sign[c, j]"},
    instance={
        "V": "C*3",
        "E": """{((c, i), (c, j)) for c in C for i in 3 for j in 3 if i != j}
            | {((c, i), (d, j)) for c, i in C*3 for d, j in C*3
                if variable[c, i] == variable[d, j] and sign[c, i] != sign[d, j]}""",
        "k": "len(C)",
    },
    forward={"S": "{(c, 0 if true[c, 0] else 1 if true[c, 1] else 2) for c in C}"},
    backward={"A": "{x for x in X if any(variable[c, j] == x and sign[c, j] == 1 for c, j in S2)}"},
    name="3sat-to-independent-set",
    size_bound=(4, 2),
)

# A triangle names the colors, and each pair of literals is colored true and false. A clause is an inner
# triangle, each of whose corners has an outer neighbor. An outer vertex beside a false literal must have the
# color of "base", and if all three do, the inner triangle has two colors left.
THREE_SAT_TO_THREE_COLORING = _defined(
    THREE_SAT,
    THREE_COLORING,
    let={
        "Palette": '{"false", "true", "base"}',
        "Gadget": 'C*3*{"outer", "inner"}',
        "true[c in C, j in 3]": "A[variable[c, j]] == sign[c, j]",
        "first[c in C]": "cast(3, 0 if true[c, 0] else 1 if true[c, 1] else 2)",
        "literal[l in X*2]": "cast(3, 1 if A[l[0]] == l[1] else 0)",
        "gadget[g in Gadget]": """cast(3, (0 if g[1] == first[g[0]] else 2) if g[2] == "outer"
            else 2 if g[1] == first[g[0]] else 0 if g[1] == cast(3, 1 if true[g[0], 0] else 0) else 1)""",
    },
    instance={
        "V": "Palette + X*2 + Gadget",
        "E": """{("false", "true"), ("false", "base"), ("true", "base")}
            | {((x, 0), (x, 1)) for x in X} | {(l, "base") for l in X*2}
            | {((c, j, "outer"), (variable[c, j], sign[c, j])) for c, j in C*3}
            | {((c, j, "outer"), "true") for c, j in C*3}
            | {((c, j, "outer"), (c, j, "inner")) for c, j in C*3}
            | {((c, i, "inner"), (c, j, "inner")) for c in C for i in 3 for j in 3 if i != j}""",
    },
    forward={
        "color[v]": """literal[v] if v in X*2 else gadget[v] if v in Gadget
            else 0 if v == "false" else 1 if v == "true" else 2"""
    },
    backward={"A": '{x for x in X if color2[cast(X*2, (x, 1))] == color2["true"]}'},
    name="3sat-to-3-coloring",
    size_bound=(30, 1),
)
