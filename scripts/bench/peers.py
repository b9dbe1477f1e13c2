"""The tools that tilescout is measured against."""

import functools
import os
import subprocess
import sys
from pathlib import Path

from measure import Report, run_together

ENVIRONMENT = Path("build/peers").resolve()
PYTHON = ENVIRONMENT / "bin" / "python"
ZIGZAG = "zigzag-dse==3.10.0"

# One machine's CPU seconds for ZigZag, and for a loop in Debian's Python that stands for the machine's speed.
REFERENCE_ZIGZAG_S = 85.5
REFERENCE_YARDSTICK_S = 1.04
YARDSTICK = "print(sum(i*i for i in range(20_000_000)))"

ZIGZAG_RUN = """
import os, sys, zigzag
from zigzag.api import get_hardware_performance_zigzag
inputs = os.path.join(os.path.dirname(zigzag.__file__), "inputs")
chip, mapping = (f"{inputs}/{folder}/tpu_like.yaml" for folder in ("hardware", "mapping"))
get_hardware_performance_zigzag(sys.argv[1], chip, mapping)
"""


@functools.cache
def install(requirement: str) -> bool:
    steps = [
        [sys.executable, "-m", "venv", str(ENVIRONMENT)],
        [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", requirement],
    ]
    return all(subprocess.run(step, check=False).returncode == 0 for step in steps)


def resnet18() -> Path:
    """The reference data's copy of the model, which is ZigZag's own."""
    shared = Path(os.environ.get("TILESCOUT_SHARED") or "../shared") / "workloads/onnx/resnet18.onnx"
    if shared.exists():
        return shared.resolve()
    if install(ZIGZAG):
        for path in ENVIRONMENT.glob("lib/*/site-packages/zigzag/inputs/workload/resnet18.onnx"):
            return path
    sys.exit("resnet18.onnx comes with ZigZag, which could not be installed; or set TILESCOUT_SHARED.")


def zigzag_cpu_s(report: Report, scratch: Path) -> float:
    """ZigZag's time to map ResNet-18 on its own tpu_like chip, with its defaults."""
    if install(ZIGZAG):
        usage = run_together([str(PYTHON), "-c", ZIGZAG_RUN, str(resnet18())], folder=scratch)
        report.note(f"{ZIGZAG}, one chip: {usage.cpu_s:.1f} CPU s, {usage.peak_bytes / 1e6:.0f} MB")
        return usage.cpu_s
    python = "/usr/bin/python3" if Path("/usr/bin/python3").exists() else sys.executable
    scale = run_together([python, "-c", YARDSTICK]).cpu_s / REFERENCE_YARDSTICK_S
    report.note(f"ZigZag could not be installed, so its {REFERENCE_ZIGZAG_S} s on another machine are scaled")
    report.note(f"by a yardstick's {scale:.2f}: an estimate of {REFERENCE_ZIGZAG_S * scale:.1f} CPU s")
    return REFERENCE_ZIGZAG_S * scale
