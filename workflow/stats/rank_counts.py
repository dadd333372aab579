"""How many uniform ranks fall in one bin of a histogram."""


def bin_count_band(size: int, bins: int, mass: float) -> tuple[float, float]:
    """The central interval that holds at least `mass` of one bin's count."""
    from scipy import stats

    lower, upper = stats.binom.interval(mass, size, 1 / bins)
    return float(lower), float(upper)
