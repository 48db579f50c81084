"""Reads the plugin's optimisation record, and prints the most lanes that each function uses."""

import re
import sys


def main():
    most = {}
    for remark in sys.stdin.read().split("--- !"):
        if lanes := re.search(r"this loop runs in (\d+) lanes", remark):
            function = re.search(r"Function: +(\w+)", remark)[1]
            most[function] = max(most.get(function, 0), int(lanes[1]))
    for function, lanes in most.items():
        print(f"{function}: {lanes}")


if __name__ == "__main__":
    main()
