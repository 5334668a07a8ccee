"""Results from a table's row as words in a sentence. Each is empty if the row lacks it."""

from phasepanel.reports.content import Row, Table, decimal, p_value, percent, points
from phasepanel.reports.prose import Format, Prose, say


def share_words(table: Table, row: Row, key: str) -> Prose:
    """As in "55.3% (95% CI 50.1 to 60.5)"."""
    return _with_interval(table, row, key, percent, "%")


def coefficient_words(table: Table, row: Row, key: str) -> Prose:
    """As in "0.62 (95% CI 0.50 to 0.74)"."""
    return _with_interval(table, row, key, decimal, "")


def points_words(table: Table, row: Row, key: str) -> Prose:
    """As in "+4.0 points (95% CI +1.2 to +6.8)"."""
    return _with_interval(table, row, key, points, " points")


def difference_words(table: Table, row: Row) -> Prose:
    """As in "+4.0 points (95% CI +1.2 to +6.8; p=0.004)", with p only beside an interval."""
    if row.get("difference") is None:
        return Prose()
    size = say("{size} points", size=table.value(row, "difference", points))
    if row.get("low") is None:
        return size
    low, high = (table.value(row, key, points) for key in ("low", "high"))
    test = Prose()
    if row["p"] is not None:
        test = say("; p{sign}{p}", sign="=" * (row["p"] >= 0.001), p=table.value(row, "p", p_value))
    return size + say(" (95% CI {low} to {high}{test})", low=low, high=high, test=test)


def _with_interval(table: Table, row: Row, key: str, show: Format, unit: str) -> Prose:
    if row.get(key) is None:
        return Prose()
    words = Prose() + table.value(row, key, show) + unit
    if row.get(f"{key}_low") is None:
        return words
    low, high = (table.value(row, f"{key}_{end}", show) for end in ("low", "high"))
    return words + say(" (95% CI {low} to {high})", low=low, high=high)
