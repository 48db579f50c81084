"""usage: %check CHECK SOURCE... [--targets A,B] [--levels O0,O2] [--flag=FLAG] [--verdict]

A test that runs defines `run(out, key, in)`, with any pointer types. Each points to a page of
4,096 bytes between guard pages. `out` starts as zeros, `key` is secret, and `in` is public.
The last two are read-only. Every result is compared with that of a build without the plugin.

The checks, each made at -O0, -O2 and -Oz unless --levels is given:

  timing     No branch or address depends on `key`, and the object has no division. Valgrind
             judges the target `host`. Other targets must give one trace for all secrets.
  wiped      The dead stack and the registers are the same for all secrets.
  skips      `verify(out, key, in)` does much less work if `in` is all zeros than if all ones.
  indexes    The addresses that `verify` reads depend on `in`, so it scans no table.
  rejected   Each source gets an error on its line `// LEAK`, and a note on its line `// MARK`.
  caught     Stock Clang's code leaks. With repairs off, the plugin refuses to compile it.

--verdict also requires the remark "run is constant time". --returns lets `run` leave a result
in rax. --unrepaired turns repairs off.
"""

import argparse
import functools
import re
import shlex
import subprocess
import sys
from pathlib import Path

INPUTS = Path(__file__).resolve().parent
SECRETS = 10  # As in rounds.h.
UNREPAIRED = ["-mllvm", "-modfold-repair=false"]
VERDICT = re.compile(r"remark: run is constant time")
DIVISION = re.compile(
    r"\t(?:i?div[bwlq]?|[su]div\w*|(?:div|rem)u?w?)\t.*"
    r"|\b__(?:aeabi_\w*div\w*|u?(?:div|mod|divmod)[sdte]i\d)\b"
)
# The emulator's machine, the triple to link for, and the compiler's flags.
TARGETS = {
    "host": (None, None, ""),
    "x86_64": ("x86_64", "x86_64-linux-gnu", "--target=x86_64-linux-gnu"),
    "aarch64": ("aarch64", "aarch64-linux-gnu", "--target=aarch64-linux-gnu"),
    "armv7": ("arm", "arm-linux-gnueabihf", "--target=armv7a-linux-gnueabihf"),
    "cortex-m4": ("arm", "arm-linux-gnueabihf", "--target=thumbv7em-none-eabihf -mcpu=cortex-m4"),
    "riscv64": ("riscv64", "riscv64-linux-gnu", "--target=riscv64-linux-gnu -march=rv64gc"),
}


class Failure(Exception):
    """The compiled code, or the compiler's answer, is wrong."""


class Leak(Failure):
    """The compiled code gives a secret away."""


def attempt(*command):
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, text=True, cwd=args.folder, timeout=300)


def call(*command):
    done = attempt(*command)
    if done.returncode:
        raise Failure(f"status {done.returncode} from {shlex.join(done.args)}\n{done.stderr}")
    return done


def compile_command(compiler, source, target, level):
    standard = "-std=c++20" if source.suffix == ".cpp" else "-std=c23"
    wide = ["-Xclang", "-fexperimental-max-bitint-width=4096"]
    flags = [standard, f"-{level}", *wide, *TARGETS[target][2].split(), *args.flag]
    return [*compiler, *flags, "-c", source, "-o", f"{source.stem}.o"]


def build(compiler, target, level):
    """Returns the objects, and what the compiler said."""
    said = [call(*compile_command(compiler, each, target, level)).stderr for each in args.sources]
    return [f"{each.stem}.o" for each in args.sources], "".join(said)


@functools.cache
def support(name, *flags):
    """Builds a file of Inputs/ without the plugin."""
    output = re.sub(r"\W+", "-", " ".join([name, *flags]))
    call(*args.clang, "-std=gnu23", "-O1", "-w", INPUTS / f"{name}.c", *flags, "-o", output)
    return args.folder / output


def parse(text):
    pairs = [re.findall(r"(\w+)=(\d+)", line) for line in text.splitlines()]
    return [{name: int(value) for name, value in line} for line in pairs]


def link_for_host(objects, entry="run"):
    rename = [] if entry == "run" else [f"-Wl,--wrap=run,--defsym=__wrap_run={entry}"]
    flags = ["-fuse-ld=lld", "-Wl,-z,now,--as-needed", *rename]
    call(*args.clang, *flags, support("driver", "-c"), *objects, "-lstdc++", "-o", "program")
    return "./program"


def emulate(objects, target, entry="run"):
    machine, triple, flags = TARGETS[target]
    runtime = support("runtime", "-c", "-ffreestanding", *flags.split())
    layout = ["-nostdlib", "-static", "-fuse-ld=lld", "-T", INPUTS / "image.ld", "-e", entry]
    call(*args.clang, f"--target={triple}", *layout, *objects, runtime, "-lgcc", "-o", "image.elf")
    call("llvm-objcopy", "-O", "binary", "image.elf", "image")
    header = call("llvm-readelf", "-h", "image.elf").stdout
    start = re.search(r"Entry point address: *(\w+)", header)[1]
    return parse(call(support("emulator", "-lunicorn"), machine, "image", start).stdout)


@functools.cache
def expected(entry):
    objects, _ = build(args.clang, "host", "O1")
    results = [each["result"] for each in parse(call(link_for_host(objects, entry)).stdout)]
    if entry == "run" and len(set(results[:SECRETS])) == 1:
        sys.exit("the test is empty: no result depends on the secret")
    return results


def require_exact(rounds, entry="run"):
    if [each["result"] for each in rounds] != expected(entry):
        raise Failure("the results differ from those without the plugin")


def require_same_for_all_secrets(rounds, *names):
    groups = [rounds[i : i + SECRETS] for i in range(0, len(rounds), SECRETS)]
    differ = [name for name in names if any(len({r[name] for r in g}) > 1 for g in groups)]
    if differ:
        raise Leak(f"these depend on the secret: {', '.join(differ)}")


def require_constant_time(objects, target):
    if found := DIVISION.search(call("llvm-objdump", "-dr", *objects).stdout):
        raise Leak(f"the code divides: {' '.join(found[0].split())}")
    if target == "host":
        options = ["-q", "--error-exitcode=9", f"--suppressions={INPUTS / 'valgrind.supp'}"]
        done = attempt("valgrind", *options, link_for_host(objects))
        if done.returncode:
            report = "\n".join(done.stderr.splitlines()[:12])
            raise (Leak if done.returncode == 9 else Failure)(f"Valgrind says:\n{report}")
        require_exact(parse(done.stdout))
    else:
        rounds = emulate(objects, target)
        require_exact(rounds)
        require_same_for_all_secrets(rounds, "path", "addresses")


def timing(target, level):
    objects, said = build([*args.cc, "-Rpass=modfold"], target, level)
    require_constant_time(objects, target)
    if args.verdict and not VERDICT.search(said):
        raise Failure('no remark says "run is constant time"')


def wiped(target, level):
    objects, _ = build(args.cc, target, level)
    names = ["stack", "registers", "vectors"]
    if target == "host":
        rounds = parse(call(link_for_host(objects), "residue").stdout)
        names += [] if args.returns else ["returned"]
    else:
        rounds = emulate(objects, target)
    require_exact(rounds)
    require_same_for_all_secrets(rounds, *names)
    if args.returns and len({each["returned"] for each in rounds}) == 1:
        raise Failure("the result was wiped too")


def verify_on_zeros_and_ones(target, level):
    objects, _ = build(args.cc, target, level)
    rounds = emulate(objects, "x86_64" if target == "host" else target, "verify")
    require_exact(rounds, "verify")
    return rounds[SECRETS], rounds[2 * SECRETS]


def skips(target, level):
    zeros, ones = verify_on_zeros_and_ones(target, level)
    if zeros["work"] > 0.8 * ones["work"]:
        raise Failure(f"no work is skipped: {zeros['work']} against {ones['work']}")


def indexes(target, level):
    zeros, ones = verify_on_zeros_and_ones(target, level)
    if zeros["addresses"] == ones["addresses"]:
        raise Failure("a public index reads the whole table")


def refusal(compiler, source, target, level):
    """Returns the diagnostics, without the names of folders, which may contain "secret"."""
    done = attempt(*compile_command(compiler, source, target, level))
    if done.returncode == 0:
        raise Failure(f"{source.name} compiles")
    said = re.sub(r"/\S*/", "", done.stderr)
    if done.returncode != 1 or "Stack dump" in said or not re.search("error: .*secret", said):
        raise Failure(f"{source.name} fails, but not with an error about a secret:\n{said}")
    return said


def rejected(target, level):
    for source in args.sources:
        call(*compile_command(args.clang, source, target, level))
        said = refusal(args.cc, source, target, level)
        for tag, words in {"// LEAK": "error: .*secret", "// MARK": "note: "}.items():
            (place,) = (
                f"{file.name}:{number}"
                for file in [source, *source.parent.glob("*.h")]
                for number, line in enumerate(file.read_text().splitlines(), 1)
                if line.endswith(tag)
            )
            if not re.search(rf"^(?=.*{re.escape(place)}\b).*{words}", said, re.M):
                raise Failure(f"nothing at {place} matches '{words}':\n{said}")


def caught(target, level):
    try:
        require_constant_time(build(args.clang, target, level)[0], target)
        sys.exit("the test is empty: stock Clang's code does not leak")
    except Leak:
        pass
    said = refusal([*args.cc, "-Rpass=modfold", *UNREPAIRED], args.sources[0], target, level)
    if VERDICT.search(said):
        raise Failure(f"the leaking function is called constant time:\n{said}")


CHECKS = {each.__name__: each for each in (timing, wiped, skips, indexes, rejected, caught)}
parser = argparse.ArgumentParser(usage=__doc__.replace("%", "%%"))
parser.add_argument("check", choices=CHECKS)
parser.add_argument("sources", nargs="+", type=lambda path: Path(path).absolute())
parser.add_argument("--folder", type=lambda path: Path(path).absolute(), required=True)
parser.add_argument("--cc", type=shlex.split, required=True)
parser.add_argument("--clang", type=shlex.split, required=True)
parser.add_argument("--targets", default="host")
parser.add_argument("--levels", default="O0,O2,Oz")
parser.add_argument("--flag", action="append", default=[])
parser.add_argument("--verdict", action="store_true")
parser.add_argument("--returns", action="store_true")
parser.add_argument("--unrepaired", action="store_true")
args = parser.parse_args()
args.folder.mkdir(parents=True, exist_ok=True)
args.cc += UNREPAIRED if args.unrepaired else []

failed = False
try:
    if args.check != "rejected":
        # Built first, because every build writes the same objects.
        expected("verify" if args.check in ("skips", "indexes") else "run")
except Failure as failure:
    sys.exit(f"without the plugin: {failure}")
for target in args.targets.split(","):
    for level in args.levels.split(","):
        try:
            CHECKS[args.check](target, level)
        except Failure as failure:
            print(f"{target} -{level}: {failure}")
            failed = True
sys.exit(failed)
