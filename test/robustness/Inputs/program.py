"""What program.cpp prints for the arguments 12345 and 3."""

P = 2**255 - 19
table = [pow(12345, 2**power, P) for power in range(1, 5)]
x, total = table[-1], 0
for i in range(40):
    x = x * table[i % 4] % P
    total = (total + x) % P
    x = x * total % P if x & 1 else x >> 1
for value in (x, total, table[3]):
    print(f"{value:064x}")
