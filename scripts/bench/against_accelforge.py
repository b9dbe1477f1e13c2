"""AccelForge's mapper beside ours, for the least energy x delay of the same matmuls on the same chips."""

import json
from pathlib import Path

import peers
from accelforge_cases import CASES, WARM_UP
from measure import Json, Report, run_script, run_together

SPEEDUP = 100
OUR_TRIALS = 3
# AccelForge adds up its costs in single precision.
THEIR_ROUNDING = 1e-5
OUR_ROUNDING = 1e-9
# AccelForge's defaults allow no ragged tiles, and it has one buffer for each tile.
THEIR_MAPSPACE = {"effort": "exact", "constraints": {"exact_tiles": True, "on_axes": True, "buffers": 1}}


def their_results(report: Report, scratch: Path) -> list[Json]:
    """One process maps all the cases, after a small one that bears the cost of imports and compilation."""
    python = peers.install(peers.ACCELFORGE, peers.python_for_accelforge())
    cases, results = scratch / "cases.json", scratch / "results.json"
    cases.write_text(json.dumps([WARM_UP, *CASES]))
    script = Path(__file__).resolve().with_name("run_accelforge.py")
    usage = run_together([str(python), str(script), str(cases), str(results)], folder=scratch)
    found: list[Json] = json.loads(results.read_text())[1:]
    report.note(
        f"{peers.ACCELFORGE}: {usage.cpu_s:.1f} CPU s in all, {sum(r['cpu_s'] for r in found):.1f} of them "
        f"in its mapper on these cases; {usage.peak_bytes / 1e6:.0f} MB"
    )
    return found


def our_result(case: Json, scratch: Path, trials: int = 1) -> Json:
    """The time is the mean of whole processes, from start to exit."""
    path = scratch / "case.json"
    path.write_text(json.dumps(case))
    runs = [run_script("scripts/bench/map_case.lua", case=path) for _ in range(trials)]
    return {**runs[0][0][0], "cpu_s": sum(usage.cpu_s for _, usage in runs) / trials}


def edp(result: Json) -> float:
    return float(result["energy_pj"] * result["cycles"])


def compare_case(report: Report, scratch: Path, case: Json, theirs: Json) -> None:
    report.note(f"{case['name']}: AccelForge maps it in {theirs['cpu_s']:.1f} CPU s")
    priced = our_result({**case, "nest": theirs["nest"]}, scratch)
    energy_error, time_error = (priced[key] / theirs[key] - 1 for key in ("energy_pj", "cycles"))
    report.target(
        max(abs(energy_error), abs(time_error)) <= THEIR_ROUNDING,
        f"  its mapping takes {priced['energy_pj']:.6e} pJ and {priced['cycles']:,} cycles by our model, "
        f"off its own figures by {energy_error:+.0e} and {time_error:+.0e}",
    )

    def contest(name: str, options: Json) -> tuple[bool, str]:
        ours = our_result({**case, "options": {"objective": "edp", **options}}, scratch, OUR_TRIALS)
        ratio, speedup = edp(ours) / edp(priced), theirs["cpu_s"] / ours["cpu_s"]
        return (
            ratio <= 1 + OUR_ROUNDING and speedup >= SPEEDUP,
            f"  {name}: {ratio:.6f} of its energy x delay, gap {ours['gap']:.2%}, "
            f"in {ours['cpu_s']:.3f} CPU s, 1/{speedup:.0f} of its time",
        )

    wins, text = contest("exact effort in its mapspace", THEIR_MAPSPACE)
    report.target(wins, f"{text}; the limit is 1/{SPEEDUP}")
    report.note(contest("default effort in ours", {})[1])


def compare(report: Report, scratch: Path) -> None:
    try:
        results = their_results(report, scratch)
    except (peers.Unavailable, RuntimeError) as reason:
        report.target(False, f"{peers.ACCELFORGE} cannot be run: {reason}")
        return
    for case, theirs in zip(CASES, results, strict=True):
        compare_case(report, scratch, case, theirs)
