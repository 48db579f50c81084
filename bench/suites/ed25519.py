"""A library in several files against libsodium, with and without LTO."""

from pathlib import Path

from support.rfc8032 import VECTORS

from bench.harness import BENCH, ROOT, Case, Entry, Harness, Race
from bench.libraries import sodium
from bench.machine import NATIVE
from bench.tables import table

LIBRARIES = ["libsodium"]
PEER = sodium("sodium_ed25519.c")


def race(harness: Harness, verifies: bool) -> Race:
    seed, public_key, message, signature = map(bytes.fromhex, VECTORS[2])
    case = Case(seed + public_key + signature + message, b"\1" if verifies else signature)
    choice = ["-DVERIFY"] * verifies
    flags = [*NATIVE, *choice, *map(str, sorted(ROOT.glob("examples/ed25519/*.c")))]
    lto = ["-flto", "-fuse-ld=lld", f"-Wl,--load-pass-plugin={harness.plugin}"]
    source = BENCH / "programs/ed25519.c"
    return {
        PEER.name: PEER.entry(case, *choice),
        "Without LTO": Entry(source, case, flags),
        "With LTO": Entry(source, case, [*flags, *lto]),
    }


def report(harness: Harness, _folder: Path) -> list[str]:
    races = {"Signing": race(harness, False), "Verifying": race(harness, True)}
    peer, *ours = races["Signing"]
    rows: list[list[str | float]] = [
        [name, times[peer] / 1000, *(times[label] / times[peer] for label in ours)]
        for name, times in harness.races("ed25519", races).items()
    ]
    return [
        f"Time relative to {peer}, with `{' '.join(NATIVE)}`.",
        table(["Ed25519", f"{peer} (µs)", *ours], rows),
    ]
