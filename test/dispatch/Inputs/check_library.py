"""Runs a build of user.c on several processors, and compares what it prints with Python."""

import subprocess
import sys

from processors import NEAR_MISSES, ONE_OF_EACH

P = 21888242871839275222246405745257275088548364400416034343698204186575808495617


def chain(x, steps):
    re, im = x, 1
    for _ in range(steps):
        re, im = (re * re - im * im) % P, 2 * re * im % P
    return re * im % P


def expected(best):
    numbers = [best, 1, *(chain(P - 1 - thread, 100) for thread in range(4))]
    for writer in range(best + 1):
        base = 2**256 - 1 - writer
        value = sum(c * base ** (2 * i) for i, c in enumerate(b"sixteen letters!")) % P
        numbers += [1, pow(P - 2, 2**64, P), *[value] * (best + 1)]
    return numbers


for emulator, tier in ONE_OF_EACH + NEAR_MISSES:
    result = subprocess.run([*emulator, sys.argv[1]], capture_output=True, text=True, check=True)
    if [int(line, 16) for line in result.stdout.split()] != expected(tier):
        sys.exit(f"on {emulator or 'this processor'}:\n{result.stdout}\nnot {expected(tier)}")
