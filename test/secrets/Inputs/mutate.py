"""Plants a branch, an address and a divide in real machine code, and requires each to be refused.

usage: mutate.py PLUGIN FOLDER COMPILER...

Each goes after a product of secrets, and takes its result. As a control, the same plant is accepted
if it takes a register that has just got its certificate.
"""

import re
import subprocess
import sys
from pathlib import Path
from random import Random
from typing import NamedTuple

SITES = 4
NEW_BLOCK = "%bb.999"


class Machine(NamedTuple):
    flags: str
    product: str  # Matches an instruction, with its result as the first group.
    branch: str
    address: str
    divide: str
    fetch: str = ""  # Brings a vector's result into the register that is planted.


X86 = (
    "TEST64rr {0}, {0}, implicit-def $eflags\nJCC_1 {1}, 4, implicit $eflags",
    "dead $r11 = MOV64rm {0}, 1, $noreg, 0, $noreg",
    "$rax = MOV64rr {0}\n$rdx = MOV64rr {0}\nDIV64r {0}, implicit-def $rax, implicit-def $rdx,"
    " implicit-def $eflags, implicit $rax, implicit $rdx",
)
ALWAYS = "14, $noreg"


def arm(flags, prefix):
    return Machine(
        flags,
        r'INLINEASM &"umaal.*?def (?:renamable )?(\$\w+)',
        f"{prefix}CMPri {{0}}, 0, {ALWAYS}, implicit-def $cpsr\n{prefix}Bcc {{1}}, 0, $cpsr",
        f"$r12 = {prefix}LDRi12 {{0}}, 0, {ALWAYS}",
        f"$r12 = {prefix}UDIV {{0}}, {{0}}, {ALWAYS}",
    )


MACHINES = {
    "x86-64": Machine("", r"MUL64[rm] .*implicit-def (?:dead )?(\$rdx)", *X86),
    "ADX": Machine("-madx -mbmi2", r'INLINEASM &".*mulx.*?def .*?(\$r\w+)', *X86),
    "AVX-512": Machine(
        "-march=icelake-server -mllvm -modfold-lanes=4",
        r"\$[yz](mm\d+) = VPMADD52",
        *X86,
        fetch="$r11 = VMOVPQIto64Zrr $x{}",
    ),
    "AArch64": Machine(
        "--target=aarch64-linux-gnu",
        r'INLINEASM &"mul.*?def .*?(\$x\d+)',
        "CBZX {0}, {1}",
        "$x17 = LDRXui {0}, 0",
        "$x17 = UDIVXr {0}, {0}",
    ),
    "ARMv7": arm("--target=armv7a-linux-gnueabihf -mcpu=cortex-a15", ""),
    "Cortex-M4": arm("--target=thumbv7em-none-eabihf -mcpu=cortex-m4", "t2"),
    "RISC-V": Machine(
        "--target=riscv64-linux-gnu -march=rv64gc",
        r'INLINEASM &"mul.*?def .*?(\$x\d+)|(\$x\d+) = MULHU',
        "BEQ {0}, $x0, {1}",
        "$x31 = LD {0}, 0",
        "$x31 = DIVU {0}, {0}",
    ),
}
CERTIFICATE = r'INLINEASM &"/\* public \*/".*?def (?:renamable )?(\$\w+)'
# A plant has no line of its own, and may spoil a register that later code needs.
AT_PLANT = r"error: \S*powers.c:8:0"
REASONS = {"branch": "a branch depends", "address": "the address of", "divide": "it enters '.?div"}

plugin, folder, *compiler = sys.argv[1:]
Path(folder).mkdir(parents=True, exist_ok=True)
source, ir = Path(__file__).with_name("powers.c"), Path(folder, "final.ll")
llc = ["llc", f"-load={plugin}", "-o", "-"]


def machine_code(machine):
    """Without the lists that a plant would make untrue, which llc can do without."""
    flags = ["-std=c23", "-O2", "-S", "-emit-llvm", *machine.flags.split()]
    subprocess.run([*compiler, *flags, source, "-o", ir], check=True)
    text = subprocess.check_output([*llc, "-stop-before=modfold-proof", ir], text=True)
    text = text.replace("tracksRegLiveness: true", "tracksRegLiveness: false")
    # ARM's back end prints these without an operand that its reader wants.
    text = re.sub(r"(= (t2)?(ADC|SBC|RSC)r.*\$cpsr)", r"\1, implicit-def dead $cpsr", text)
    return re.sub(r"^    (successors|liveins):.*\n", "", text, flags=re.MULTILINE).splitlines()


def complaint(lines):
    command = [*llc, "-x", "mir", "-run-pass=modfold-proof"]
    done = subprocess.run(
        command, input="\n".join([*lines, ""]), capture_output=True, text=True, check=False
    )
    return done.stderr if done.returncode else ""


def planted(lines, site, register, plant, fetch):
    before = [fetch.format(register)] if fetch else []
    new = before + plant.format("$r11" if fetch else register, NEW_BLOCK).splitlines()
    return [*lines[: site + 1], *(f"    {each}" for each in new), "  bb.999:", *lines[site + 1 :]]


def sites(lines, pattern):
    found = [(index, re.search(pattern, line)) for index, line in enumerate(lines)]
    return [(index, match[match.lastindex]) for index, match in found if match]


faults, mutants = [], 0
for name, machine in MACHINES.items():
    lines = machine_code(machine)
    if said := complaint(lines):
        sys.exit(f"{name}: the real code is refused:\n{said}")
    for kind, reason in REASONS.items():
        plant = getattr(machine, kind)
        for site, register in Random(kind).sample(sites(lines, machine.product), SITES):
            said = complaint(planted(lines, site, register, plant, machine.fetch))
            mutants += 1
            if not re.search(f"{AT_PLANT}.*may leak a secret: {reason}", said):
                faults.append(f"{name}: this {kind} got through after {lines[site]}\n{said}")
        site, register = sites(lines, CERTIFICATE)[0]
        said = complaint(planted(lines, site, register, plant, ""))
        if re.search(f"{AT_PLANT}|error: <stdin>", said):
            faults.append(f"{name}: this {kind} is public:\n{said}")
print(f"{mutants} mutants")
sys.exit("\n".join(faults) or 0)
