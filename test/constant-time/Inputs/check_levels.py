"""Checks the idioms, the drafts and every strategy at each level, and under both kinds of LTO.

usage: check_levels.py CLANG PLUGIN [FLAG]...
"""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

INPUTS = Path(__file__).resolve().parent
CHECK = INPUTS.parents[2] / "scripts" / "check-constant-time"
LEVELS = ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz", "-O2 -flto=thin", "-O3 -flto=full"]
LINKER_LEVELS = ["-O3 -flto=thin", "-O2 -flto=full"]
MODULI = {
    "crandall": 2**130 - 5,
    "solinas": 2**192 - 2**64 - 1,
    "montgomery": 3**121,
    "barrett": 10**57,
}
RUN_TIME_MODULUS = (3**161).to_bytes(32, "little").hex()


def is_constant_time(compiler, linker, folder):
    objects = [folder / f"{strategy}.o" for strategy in MODULI]
    for (strategy, modulus), output in zip(MODULI.items(), objects, strict=True):
        choice = [
            "-mllvm",
            f"-modfold-strategy={strategy}",
            f"-DNAME={strategy}",
            f"-DMODULUS={modulus}uwb",
        ]
        subprocess.run([*compiler, *choice, "-c", INPUTS / "field.c", "-o", output], check=True)
    sources = [INPUTS / "idioms.c", INPUTS / "drafts.c"]
    text = "".join(source.read_text() for source in sources)
    names = ",".join([*re.findall(r"^void (\w+)", text, re.MULTILINE), *MODULI])
    arguments = ["out:64", "secret:256", f"public={RUN_TIME_MODULUS}"]
    build = [*compiler, "-fuse-ld=lld", *linker, *sources, INPUTS / "library.c", *objects]
    command = [sys.executable, CHECK, names, *arguments, "--", *build]
    return subprocess.run(command, check=False).returncode == 0


def main(clang, plugin, *flags):
    # -Xclang keeps the option from the linker, which may not have the plugin.
    modfold = [
        f"-fplugin={plugin}",
        f"-fpass-plugin={plugin}",
        "-Xclang",
        "-mllvm",
        "-Xclang",
        "-modfold-strict",
    ]
    failed = []
    for level in LEVELS + LINKER_LEVELS:
        linker = [f"-Wl,--load-pass-plugin={plugin}"] * (level in LINKER_LEVELS)
        print(level, flush=True)
        with TemporaryDirectory() as folder:
            if not is_constant_time(
                [clang, "-std=c23", *modfold, *flags, *level.split()], linker, Path(folder)
            ):
                failed.append(level)
    return f"not constant-time at: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
