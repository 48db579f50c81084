"""usage: count_loop.py CUBIN [LIMIT]

Prints the number of SASS instructions in the longest loop. Fails if that is above LIMIT, or if the
code uses local memory.
"""

import re
import subprocess
import sys

listing = subprocess.check_output(["cuobjdump", "-sass", sys.argv[1]], text=True)
assert not re.search(r"\b(LDL|STL)\b", listing), "the code uses local memory"
INSTRUCTION_BYTES = 16
branches = re.findall(r"/\*([0-9a-f]+)\*/.*\bBRA\b[^;]* 0x([0-9a-f]+) ?;", listing)
longest = max(int(here, 16) - int(target, 16) for here, target in branches)
count = longest // INSTRUCTION_BYTES + 1
print(count)
assert count > 1, "the code has no loop"
assert all(count <= int(limit) for limit in sys.argv[2:])
