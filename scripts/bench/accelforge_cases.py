"""The chips and matmuls that AccelForge and tilescout both map. Words are 8 bits, and energies are round."""

from ideal_chip import chip, fanout, memory
from measure import Json

# Bandwidths are low enough to matter, so that the least energy is not always the least product.
CHIPS = {
    "scalar3": [
        memory("dram", 100, 110, words_per_cycle=1 / 128),
        memory("glb", 5, 5.5, words=128 << 10, words_per_cycle=1 / 8),
        memory("rf", 0.75, 1, words=512),
    ],
    "array3": [
        memory("dram", 100, 110, words_per_cycle=1 / 2),
        memory("glb", 5, 5.5, words=128 << 10, words_per_cycle=8),
        fanout("array", 64),
        memory("rf", 0.75, 1, words=512),
    ],
    "array4": [
        memory("dram", 100, 110, words_per_cycle=1),
        memory("glb", 5, 5.5, words=96 << 10, words_per_cycle=16),
        fanout("array", 168),
        memory("spad", 1, 1.25, ("input", "weight"), words=256),
        memory("psum", 0.25, 0.25, ("output",), words=24),
    ],
    "scalar4": [
        memory("dram", 100, 110, words_per_cycle=1 / 256),
        memory("l2", 10, 11, ("input", "output"), words=1 << 20, words_per_cycle=1 / 32),
        memory("l1", 2, 2.5, words=16 << 10, words_per_cycle=2),
        memory("reg", 0.125, 0.125, ("weight",), words=4),
    ],
    "small": [memory("dram", 100, 110, words_per_cycle=8), fanout("array", 4), memory("rf", 1, 1, words=256)],
}

# Of BERT-base on 512 tokens, and LLaMA-7B on 2,048.
MATMULS = {
    "BERT projection": {"m": 512, "n": 768, "k": 768},
    "BERT FFN": {"m": 512, "n": 3072, "k": 768},
    "LLaMA projection": {"m": 2048, "n": 4096, "k": 4096},
    "LLaMA FFN": {"m": 2048, "n": 11008, "k": 4096},
    "small": {"m": 64, "n": 96, "k": 128},
}


def case(matmul: str, levels: str) -> Json:
    return {"name": f"{matmul} on {levels}", "dims": MATMULS[matmul], "chip": chip(CHIPS[levels], mac_pj=0.5)}


WARM_UP = case("small", "small")
CASES = [
    case("BERT FFN", "scalar3"),
    case("LLaMA FFN", "scalar3"),
    case("LLaMA projection", "array3"),
    case("BERT projection", "array4"),
    case("LLaMA FFN", "array4"),
    case("LLaMA projection", "scalar4"),
]
