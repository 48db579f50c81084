// A rotation of two words by a field value has no branch, even at -O0.
//
// RUN: %modfold -std=c23 -O0 --target=riscv32-none-elf -march=rv32im -S %s -o - | FileCheck %s
// CHECK-NOT: {{^[[:space:]]+b(eq|ne|lt|ge)[zu]?[[:space:]]}}

unsigned long long rotated(unsigned long long x, unsigned a, unsigned b) {
  return __builtin_rotateleft64(x, a * b % 3329);
}
