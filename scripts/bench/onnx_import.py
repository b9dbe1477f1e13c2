"""The memory and time that `inspect` takes on large ONNX files, which are written here."""

import json
import resource
import subprocess
from pathlib import Path

from measure import TILESCOUT, Report, run_together

FLOAT = 1
OPSET = 17
HEAP_LIMIT_BYTES = 50_000_000
HEAVY_LAYERS, HEAVY_WIDTH = 360, 1024
NODE_COUNTS = (20_000, 200_000)
TRIALS = 7


def varint(value: int) -> bytes:
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*out, value])


def number(field: int, value: int) -> bytes:
    return varint(field << 3) + varint(value)


def header(field: int, length: int) -> bytes:
    return varint(field << 3 | 2) + varint(length)


def nested(field: int, *parts: bytes | str) -> bytes:
    payload = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return header(field, len(payload)) + payload


def node(op: str, inputs: list[str], output: str) -> bytes:
    return nested(1, *(nested(1, name) for name in inputs), nested(2, output), nested(4, op))


def write_mlp(path: Path, layers: int, width: int) -> int:
    """Writes layers of four nodes, with their weights inline, and returns the model's MACs."""
    shape = nested(2, nested(1, number(1, 1)), nested(1, number(1, width)))
    graph: list[bytes | int] = [  # a number stands for that many bytes of weights
        nested(11, nested(1, "x0"), nested(2, nested(1, number(1, FLOAT), shape))),
        nested(12, nested(1, f"x{layers}")),
    ]
    for i in range(layers):
        graph += [
            node("MatMul", [f"x{i}", f"w{i}"], f"product{i}"),
            node("Add", [f"product{i}", f"b{i}"], f"sum{i}"),
            node("Relu", [f"sum{i}"], f"active{i}"),
            node("Add", [f"active{i}", f"x{i}"], f"x{i + 1}"),
        ]
        for name, rank in ((f"w{i}", 2), (f"b{i}", 1)):
            size = 4 * width**rank
            head = number(1, width) * rank + number(2, FLOAT) + nested(8, name) + header(9, size)
            graph += [header(5, len(head) + size) + head, size]
    with path.open("wb") as file:
        file.write(nested(8, number(2, OPSET)))
        file.write(header(7, sum(part if isinstance(part, int) else len(part) for part in graph)))
        for part in graph:
            file.write(b"\x3c" * part if isinstance(part, int) else part)
    return layers * width * width


def inspects_within(path: Path, macs: int, limit_bytes: int) -> bool:
    """Linux counts all private, writable memory against RLIMIT_DATA: the heap, and any mapping like it."""
    done = subprocess.run(
        [TILESCOUT, "inspect", str(path), "--json"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit_bytes, limit_bytes)),
    )
    return done.returncode == 0 and json.loads(done.stdout)["macs"] == macs


def heap(report: Report, scratch: Path) -> None:
    path = scratch / "heavy.onnx"
    macs = write_mlp(path, HEAVY_LAYERS, HEAVY_WIDTH)
    least = next((mb for mb in range(1, 200) if inspects_within(path, macs, mb * 10**6)), 200)
    if least == 1:
        report.target(False, "this system does not enforce RLIMIT_DATA, so the heap cannot be measured")
    else:
        report.target(
            least * 10**6 < HEAP_LIMIT_BYTES,
            f"a file of {path.stat().st_size / 1e9:.2f} GB is inspected with RLIMIT_DATA at {least} MB; "
            f"the limit is {HEAP_LIMIT_BYTES // 10**6}",
        )
    path.unlink()


def scaling(report: Report, scratch: Path) -> None:
    """The sizes take turns, and each keeps its least time, since other work can only add to it."""
    paths = [scratch / f"{nodes}.onnx" for nodes in NODE_COUNTS]
    for path, nodes in zip(paths, NODE_COUNTS, strict=True):
        write_mlp(path, nodes // 4, 8)
    trials = [[run_together([TILESCOUT, "inspect", str(path)]) for path in paths] for _ in range(TRIALS)]
    small, large = (min(runs, key=lambda run: run.cpu_s) for runs in zip(*trials, strict=True))
    report.note(f"{NODE_COUNTS[0]:,} nodes: {small.cpu_s:.3f} CPU s")
    report.note(f"{NODE_COUNTS[1]:,} nodes: {large.cpu_s:.3f} CPU s, {large.peak_bytes / 1e6:.0f} MB at peak")
    ratio = large.cpu_s / small.cpu_s
    report.target(ratio <= 12, f"ten times the nodes take {ratio:.1f} times as long; the limit is 12")


def large_files(report: Report, scratch: Path) -> None:
    heap(report, scratch)
    scaling(report, scratch)
