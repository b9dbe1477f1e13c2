"""Runs in AccelForge's environment: maps the cases of one JSON file, and writes its results to another."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import accelforge
from accelforge import Metrics, arch, mapping
from accelforge.mapper.FFM.main import map_workload_to_arch

Json = dict[str, Any]

WORD_BITS = 8
INDICES = {"input": ["m", "k"], "weight": ["k", "n"], "output": ["m", "n"]}
# The names of the roles are keywords in AccelForge's set expressions.
TENSORS = {"input": "I", "weight": "W", "output": "O"}
ROLES = {tensor: role for role, tensor in TENSORS.items()}


def tensor_set(roles: list[str]) -> str:
    return " | ".join(TENSORS[role] for role in roles) or "Nothing"


def fanout_node(level: Json) -> Any:
    axes = [{"name": axis, "fanout": level[axis]} for axis in ("columns", "rows") if level[axis] > 1]
    return arch.Container(name=level["name"], spatial=axes)


def memory_node(level: Json, is_home: bool, below: list[Json]) -> Any:
    """As in tilescout, only a tensor's home and the innermost memory that can hold it must keep it."""
    held_below = {role for inner in below for role in inner.get("holds", [])}
    optional = [role for role in level["holds"] if role in held_below and not is_home]
    required = [role for role in level["holds"] if role not in optional]
    each = {"throughput": level.get("words_per_cycle", "inf"), "bits_per_action": WORD_BITS}
    return arch.Memory(
        name=level["name"],
        size=level["words"] * WORD_BITS if "words" in level else "inf",
        tensors={"keep": tensor_set(required), "may_keep": tensor_set(optional)},
        actions=[{"name": action, "energy": level[f"{action}_pj"], **each} for action in ("read", "write")],
        leak_power=0,
        area=0,
    )


def specification(case: Json) -> Any:
    """Its joules stand for picojoules, and its seconds for cycles."""
    levels = case["chip"]["levels"]
    nodes = [
        fanout_node(level) if "columns" in level else memory_node(level, at == 0, levels[at + 1 :])
        for at, level in enumerate(levels)
    ]
    compute = {"name": "compute", "energy": case["chip"]["mac_pj"], "throughput": 1}
    nodes.append(arch.Compute(name="mac", actions=[compute], leak_power=0, area=0))
    accesses = [
        {"name": TENSORS[role], "projection": dims, "output": role == "output"}
        for role, dims in INDICES.items()
    ]
    workload = accelforge.Workload(
        rank_sizes={dim.upper(): extent for dim, extent in case["dims"].items()},
        bits_per_value={"All": WORD_BITS},
        einsums=[{"name": "matmul", "tensor_accesses": accesses}],
    )
    spec = accelforge.Spec(arch=arch.Arch(nodes=nodes), workload=workload)
    # It searches for the front of both factors in any case, but drops them from its result unless asked.
    spec.mapper.metrics = Metrics.ENERGY_DELAY_PRODUCT | Metrics.ENERGY | Metrics.LATENCY
    return spec


def nest(nodes: list[Any], case: Json) -> list[Json]:
    """The same mapping in tilescout's steps. Each keep loads whenever it is reached."""
    extents = dict(case["dims"])
    home = case["chip"]["levels"][0]["name"]
    steps: list[Json] = []
    for node in nodes:
        if isinstance(node, mapping.Storage):
            keeps = [{"keep": ROLES[t], "memory": node.component, "held_across": 0} for t in node.tensors]
            steps += keeps if node.component != home else []
        elif isinstance(node, mapping.Spatial | mapping.Temporal):
            dim, tile = str(node.rank_variable), int(node.tile_shape)
            ways, rest = divmod(extents[dim], tile)
            if rest:
                raise ValueError(f"a tile of {tile} does not divide {extents[dim]}")
            extents[dim] = tile
            if ways > 1 and isinstance(node, mapping.Spatial):
                steps.append({"split": dim, "fanout": node.component, "ways": ways, "across": node.name})
            elif ways > 1:
                steps.append({"loop": dim, "tile": tile})
        elif not isinstance(node, mapping.Reservation | mapping.Compute):
            raise ValueError(f"no step stands for {node!r}")
    return steps


def best_mapping(case: Json) -> Json:
    spec = specification(case)
    start = time.process_time()
    found = map_workload_to_arch(spec, print_progress=False, eval_in_detail=False)
    cpu_s = time.process_time() - start
    energies, times = (found.data[f"Total<SEP>{column}"].astype(float) for column in ("energy", "latency"))
    best = int((energies * times).argmin())
    return {
        "cpu_s": cpu_s,
        "energy_pj": energies.iloc[best],
        "cycles": times.iloc[best],
        "nest": nest(found.mapping(best).nodes, case),
    }


def main(cases_path: str, results_path: str) -> None:
    # Workers would add their own imports and messages to its CPU time, and hide theirs from process_time.
    accelforge.set_n_parallel_jobs(1)
    results = [best_mapping(case) for case in json.loads(Path(cases_path).read_text())]
    Path(results_path).write_text(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
