"""The search for histories of bins whose beliefs span all others, or among which two differ."""

from flint import fmpq

from verify.algebra.factors import Factors
from verify.kernel.certificate import Fields
from verify.kernel.features.binning import Binned, Case, widest_gap
from verify.kernel.numbers import fraction


def spanning(problem: Fields) -> Fields:
    """The evidence of a `features.binning`. Breadth first, it follows each belief that is new."""
    if problem.get("start") is None or (binned := Binned(problem)).widest[0] <= binned.rtol:
        return {}
    factors = Factors({}, lambda seconds, _: binned.spend(int(seconds * 5e7)))  # in bits
    (_, found), listed, subtractions = binned.follow((), {binned.model.size: fmpq(1)}), [], []
    firsts: dict[int, Case] = {}
    for place, (history, belief) in enumerate(found):
        shares, is_new = factors.append(place, belief)
        subtractions += [(place, other, share) for other, share in shares.items()]
        if is_new:
            listed.append(place)
            case, longer = binned.follow(history, belief)
            found += longer
            if widest_gap([firsts.setdefault(case.bin, case), case])[0] > binned.rtol:
                return {"histories": listed}
    return {"histories": listed, "subtractions": [(*pair, fraction(x)) for *pair, x in subtractions]}
