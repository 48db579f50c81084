// The selects of a function that divides by a word modulus have no branch, even where InstCombine
// makes llvm.sadd.sat or llvm.uadd.sat of them, or where they choose a bool.
//
// RUN: %modfold -std=c23 -O2 --target=riscv64 -march=rv64gc -S %s -o - | FileCheck %s
// CHECK-NOT: {{^[[:space:]]+b(eq|ne|lt|ge|gt|le)[uz]?[[:space:]]}}

#define MUL(a, b) ((unsigned)(a) * (b) % 3329)
short clamped(unsigned short a, unsigned short b, short c) {
  int s = (short)MUL(a, b) + c;
  s = s > 32767 ? 32767 : s;
  return s < -32768 ? -32768 : s;
}
unsigned short saturated(unsigned short a, unsigned short b, unsigned short c) {
  unsigned short s = MUL(a, b) + c;
  return s < c ? 0xffff : s;
}
bool either(unsigned short a, unsigned short b, unsigned c, bool x, bool y) {
  return MUL(a, b) < c ? x : y;
}
