"""Whether the time to map a matmul, with a proof, stays flat as the matmul grows."""

from pathlib import Path

from measure import Report, run_script

CHIPS = ("edge", "m100")
SIDES = (512, 65_536)
GAP = 0.01
MOST_RATIO = 10


def cubes(report: Report, scratch: Path) -> None:
    for chip in CHIPS:
        rows, _ = run_script(
            "scripts/bench/time_cubes.lua", chip=chip, small=SIDES[0], large=SIDES[1], gap=GAP
        )
        for side, row in zip(SIDES, rows, strict=True):
            report.note(
                f"{chip}, {side:,} cubed: {row['cpu_s'] * 1e3:.2f} CPU ms over {row['runs']} runs, "
                f"gap {row['gap']:.2%}, {row['cycles']:,} cycles"
            )
        ratio, gap = rows[1]["cpu_s"] / rows[0]["cpu_s"], max(row["gap"] for row in rows)
        report.target(
            ratio <= MOST_RATIO and gap <= GAP,
            f"{chip}: the larger takes {ratio:.1f} times as long, to a gap of at most {gap:.2%}; "
            f"the limits are {MOST_RATIO} and {GAP:.0%}",
        )
