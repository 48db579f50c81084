"""Each example against its peer and stock Clang, on every tier."""

from pathlib import Path

from support.examples import EXAMPLES
from support.programs import files_of

from bench.chart import draw_ratios
from bench.harness import ROOT, Entry, Harness, Race, sample
from bench.libraries import Peer, strongest_peers
from bench.machine import NATIVE, PORTABLE, TIERS, cpu_and_compiler
from bench.tables import table

LIBRARIES = ["libsodium", "OpenSSL", "libsecp256k1", "GMP", "NTL", "FLINT", "ISA-L", "Eigen"]
STOCK = "stock Clang"
BUILDS = TIERS | {"dispatch": (*PORTABLE, "-Xclang", "-mllvm", "-Xclang", "-modfold-dispatch")}


def race(example: str, peer: Peer | None) -> Race:
    (program,) = (path for path in (ROOT / "examples").iterdir() if path.stem == example)
    source, *others = files_of(program)
    rest, case = tuple(map(str, others)), sample(EXAMPLES[example])
    entries = {STOCK: Entry(source, case, NATIVE + rest, plugin=False)}
    entries |= {tier: Entry(source, case, flags + rest) for tier, flags in BUILDS.items()}
    return entries | ({peer.name: peer.entry(case)} if peer else {})


def report(harness: Harness, folder: Path) -> list[str]:
    peers = strongest_peers(folder / "crates")
    races = {example: race(example, peers.get(example)) for example in EXAMPLES}
    rows: list[list[str | float]] = []
    charted = {}
    for example, times in harness.races("examples", races).items():
        peer = peers[example].name if example in peers else STOCK
        ratios = {label: times[label] / times[peer] for label in [STOCK, *BUILDS]}
        rows.append([f"`{example}`", peer, times[peer] / 1000, *ratios.values()])
        if example in peers:
            charted[f"{example} / {peer}"] = {tier: ratios[tier] for tier in TIERS}
    draw_ratios(charted, cpu_and_compiler(harness.clang), folder / "examples.svg")

    tiers = ", ".join(f"{tier} is `{' '.join(flags)}`" for tier, flags in BUILDS.items())
    return [
        f"Time relative to the peer; lower is better. With the plugin, {tiers}. "
        f"Stock Clang has `{' '.join(NATIVE)}`, and each peer may use all of this CPU's "
        "instructions.",
        table(["Example", "Peer", "Peer (µs)", STOCK, *BUILDS], rows),
    ]
