"""Puts llvm-stress's random functions, with their integers widened, through the pipeline.

usage: stress.py PLUGIN FIRST_SEED COUNT
"""

import re
import subprocess
import sys
from random import Random

WIDTHS = [65, 96, 128, 130, 255, 256, 521, 1152]


def widen(line, widths):
    """Keeps the types in order, so that casts stay valid. A shuffle's mask must stay i32."""
    kept = line.rindex(", <", 0, line.rindex(" x i32>")) if "shufflevector" in line else len(line)
    line = re.sub(r"\bi(16|32|64)\b", lambda old: f"i{widths[old[1]]}", line[:kept]) + line[kept:]
    if "bitcast" in line and re.search("float|double", line):
        line = line.replace(
            "bitcast", "uitofp" if re.search("to .*(float|double)", line) else "fptoui"
        )
    return line


def survives(plugin, seed):
    stress = ["llvm-stress", f"-seed={seed}", "-size=400"]
    lines = subprocess.check_output(stress, text=True).splitlines()
    widths = dict(zip(["16", "32", "64"], sorted(Random(seed).sample(WIDTHS, 3)), strict=True))
    module = "\n".join(widen(line, widths) for line in lines)
    opt = ["opt", f"-load-pass-plugin={plugin}", "-mtriple=x86_64", "-passes=modfold", "-S"]
    result = subprocess.run(opt, input=module, text=True, stdout=subprocess.PIPE, check=False)
    return not result.returncode and not re.search(r'@"?modfold\.', result.stdout)


def main(plugin, first, count):
    seeds = range(int(first), int(first) + int(count))
    failed = [seed for seed in seeds if not survives(plugin, seed)]
    return f"failed with the seeds {failed}" if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
