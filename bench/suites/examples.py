"""Each example against its peer and stock Clang, on every tier."""

from pathlib import Path

from support.examples import EXAMPLES

from bench.chart import draw_ratios
from bench.harness import ROOT, Entry, Harness, Race, sample
from bench.libraries import PEERS
from bench.machine import NATIVE, TIERS, cpu_and_compiler
from bench.tables import table

LIBRARIES = ["libsodium", "OpenSSL", "libsecp256k1", "GMP", "NTL", "Eigen"]
STOCK = "stock Clang"


def peer_of(example: str) -> str:
    return PEERS[example].name if example in PEERS else STOCK


def race(example: str) -> Race:
    (source,) = (ROOT / "examples").glob(f"{example}.c*")
    case = sample(EXAMPLES[example])
    entries = {STOCK: Entry(source, case, NATIVE, plugin=False)}
    entries |= {tier: Entry(source, case, flags) for tier, flags in TIERS.items()}
    if example in PEERS:
        entries[peer_of(example)] = PEERS[example].entry(case)
    return entries


def report(harness: Harness, folder: Path) -> list[str]:
    rows: list[list[str | float]] = []
    charted = {}
    for example, times in harness.races("examples", {e: race(e) for e in EXAMPLES}).items():
        peer = peer_of(example)
        ratios = {label: times[label] / times[peer] for label in [STOCK, *TIERS]}
        rows.append([f"`{example}`", peer, times[peer] / 1000, *ratios.values()])
        if example in PEERS:
            charted[f"{example} / {peer}"] = {tier: ratios[tier] for tier in TIERS}
    draw_ratios(charted, cpu_and_compiler(harness.clang), folder / "examples.svg")

    tiers = ", ".join(f"{tier} is `{' '.join(flags)}`" for tier, flags in TIERS.items())
    return [
        f"Time relative to the peer; lower is better. With the plugin, {tiers}. "
        f"Stock Clang has `{' '.join(NATIVE)}`.",
        table(["Example", "Peer", "Peer (µs)", STOCK, *TIERS], rows),
    ]
