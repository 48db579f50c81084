// Checked arithmetic and counts on a field's words need no branch and no routine,
// even where the processor's own words are shorter.
//
// RUN: %modfold -std=c23 -O2 --target=riscv32-none-elf -march=rv32im -S %s -o - | FileCheck %s
// RUN: %modfold -std=c23 -O2 --target=thumbv6m-none-eabi -S %s -o - | FileCheck %s
// CHECK-NOT: {{^[[:space:]]+(b(eq|ne|hs|lo|lt|ge)[zu]?[[:space:]]|(bl|call)[[:space:]]+__)}}

typedef unsigned long long u64;

u64 sum(u64 a, u64 b, u64 c) {
  u64 x = (unsigned _BitInt(128))a * b % 0xffffffff00000001;
  return __builtin_add_overflow(x, c, &x) ? x + 0xffffffff : x;
}

unsigned counts(unsigned short a, unsigned short b, unsigned c) {
  unsigned x = (unsigned)a * b % 3329;
  return __builtin_mul_overflow(x, c, &c) + __builtin_clz(x | 1);
}
