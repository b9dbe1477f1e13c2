"""Describes chips in terms that tilescout and its peers share. ideal_chip.lua builds ours from them."""

from measure import Json

ROLES = ("input", "weight", "output")


def memory(
    name: str, read_pj: float, write_pj: float, holds: tuple[str, ...] = ROLES, **limits: float
) -> Json:
    """The limits are `words` and `words_per_cycle`, for one copy. Reads and writes share the latter."""
    return {"name": name, "read_pj": read_pj, "write_pj": write_pj, "holds": holds, **limits}


def fanout(name: str, columns: int, rows: int = 1) -> Json:
    return {"name": name, "columns": columns, "rows": rows}


def chip(levels: list[Json], mac_pj: float) -> Json:
    """Levels come outermost first, and each copy of the last feeds one multiply-add a cycle."""
    return {"levels": levels, "mac_pj": mac_pj}
