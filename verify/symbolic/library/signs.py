"""The small steps of an argument by signs. With these, search need not multiply large terms out."""

from functools import partial

from verify.symbolic import lemmas

fact = partial(lemmas.fact, minor=True)

fact("sign.product", "a*b >= 0", ["a >= 0", "b >= 0"], "A product of nonnegative numbers is nonnegative.")
fact("sign.product.strict", "a*b > 0", ["a > 0", "b > 0"], "A product of positive numbers is positive.")
fact("sign.quotient", "a/b >= 0", ["a >= 0", "b > 0"], "Dividing by a positive number keeps a sign.")
fact("sign.quotient.strict", "a/b > 0", ["a > 0", "b > 0"], "A quotient of positive numbers is positive.")
fact("sign.square", "a**2 >= 0", [], "A square is nonnegative.")
fact("sign.square.strict", "a**2 > 0", ["a != 0"], "The square of a nonzero number is positive.")
fact("exp.above", "exp(a) >= b", ["b > 0", "a - log(b) >= 0"], "Compare positive numbers by their logs.")
fact("exp.above.strict", "exp(a) > b", ["b > 0", "a - log(b) > 0"], "Compare positive numbers by their logs.")
fact(
    "equal.values",
    "f(a) == f(b)",
    ["f in Function(Real, Real)", "a == b"],
    "Equal arguments give equal values.",
)

_SLOPE = ["z - y == m*(b - a)", "a < b"]
fact("slope.rising", "z >= y", [*_SLOPE, "m >= 0"], "A line with a nonnegative slope does not fall.")
fact("slope.rising.strict", "z > y", [*_SLOPE, "m > 0"], "A line with a positive slope rises.")
fact("slope.falling", "y >= z", [*_SLOPE, "-m >= 0"], "A line with a nonpositive slope does not rise.")
fact("slope.falling.strict", "y > z", [*_SLOPE, "-m > 0"], "A line with a negative slope falls.")
