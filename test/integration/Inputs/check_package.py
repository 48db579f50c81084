"""Installs a .deb, a tarball or a build folder outside the checkout, and runs its own X25519."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from support.examples import EXAMPLES
from support.program_checks import call, expect


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


package = Path(sys.argv[1]).resolve()
with TemporaryDirectory(prefix="with spaces ") as folder:
    os.chdir(folder)
    if package.is_dir():
        run("cmake", "--install", package, "--prefix", "first/usr")
    elif package.suffix == ".deb":
        run("dpkg-deb", "--extract", package, "first")
    else:
        Path("first").mkdir()
        run("tar", "-xf", package, "-C", "first")
    (installed,) = Path("first").iterdir()
    prefix = installed.rename("moved").resolve()

    manual = prefix / "share/doc/modfold"
    assert "modfold-cc" in (manual / "docs/integration.md").read_text()
    compiler = [prefix / "bin/modfold-cc", "-std=c23", "-O2", "-modfold-strict"]
    source = manual / "examples/x25519.c"
    run(*compiler, "-shared", "-fPIC", source, "-o", "x25519.so")
    data = bytes(range(64))
    result = call(ctypes.CDLL(Path("x25519.so").resolve()), data, 32)
    expect(result, EXAMPLES["x25519"].reference(data), "X25519")

    check = [prefix / "bin/modfold-check", "run", "out:32", "secret:64", "--"]
    assert run(*check, *compiler, source) == "run: ok\n"
