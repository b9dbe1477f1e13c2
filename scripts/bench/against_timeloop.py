"""The mapper on the problems for which the reference data records Timeloop's best mappings."""

import json
import statistics
from pathlib import Path

import peers
from measure import Report, run_script

SCRIPT = "scripts/validate/mapper.lua"
TIMELOOP_S = 20
SPEEDUP = 200
ROUNDING = 1e-9


def compare(report: Report, scratch: Path) -> None:
    path = peers.reference_data("timeloop/mapper.jsonl")
    if not path.exists():
        report.note(f"skipped: there is no {path}; set TILESCOUT_SHARED to the reference data")
        return
    problems = [json.loads(line) for line in path.read_text().splitlines()]
    normal, usage = run_script(SCRIPT, file=path, rows=1)
    exact, _ = run_script(SCRIPT, file=path, rows=1, effort="exact")

    report.note(f"{'':32}{'Timeloop':>11}{'default effort':>26}{'exact effort':>26}")
    report.note(
        f"{'problem':32}{'pJ x cycles':>11}{'pJ x cycles':>13}{'gain':>6}{'CPU s':>7}"
        f"{'gain':>10}{'gap':>8}{'CPU s':>8}"
    )
    gains, exact_gains = [], []
    for problem, ours, proved in zip(problems, normal, exact, strict=True):
        # Timeloop's own figure can be a cycle too high; `walked` is the same mapping without that rounding.
        theirs = min(problem["best"]["edp"], problem["best"]["walked"]["edp"])
        gains.append(theirs / ours["edp"])
        exact_gains.append(theirs / proved["edp"])
        report.note(
            f"{problem['id']:32}{theirs:11.4e}{ours['edp']:13.4e}{gains[-1]:6.2f}{ours['cpu_seconds']:7.3f}"
            f"{exact_gains[-1]:10.2f}{proved['gap']:8.2%}{proved['cpu_seconds']:8.3f}"
        )

    count = len(problems)
    no_worse = sum(gain >= 1 - ROUNDING for gain in gains)
    report.target(
        no_worse == count,
        f"default effort is no worse than Timeloop on {no_worse} of {count}: {means(gains)}",
    )
    closed = sum(
        row["gap"] == 0 and gain >= 1 - ROUNDING for row, gain in zip(exact, exact_gains, strict=True)
    )
    report.target(closed == count, f"exact effort proves gap 0 on {closed} of {count}: {means(exact_gains)}")

    mean_s, longest_s = usage.cpu_s / count, max(row["cpu_seconds"] for row in exact)
    slowness = peers.slowness()
    for budget_s, name in ((TIMELOOP_S, "as recorded"), (TIMELOOP_S * slowness, "scaled by the yardstick")):
        report.target(
            mean_s <= budget_s / SPEEDUP and longest_s <= budget_s,
            f"Timeloop's {budget_s:.1f} s {name}: default effort takes 1/{budget_s / mean_s:.0f} "
            f"(a mean of {mean_s:.3f} s; the limit is 1/{SPEEDUP}), exact effort {longest_s:.2f} s at most",
        )


def means(gains: list[float]) -> str:
    return (
        f"mean gain {statistics.geometric_mean(gains):.3f} geometric, {statistics.mean(gains):.3f} arithmetic"
    )
