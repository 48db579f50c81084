// The edges from one switch to one block carry the same sign, even of a
// variable that was never set.
//
// RUN: %modfold -std=c23 -O2 --target=x86_64 -Xclang -llvm-verify-each -S %s -o - | FileCheck %s
// CHECK-NOT: __modti3

void other(void);
long product(long a, long b, long m, int k) {
  long r;
  switch (k) {
  case 1:
  case 5:
  case 9:
    break;
  case 2:
    other();
    return 0;
  default:
    r = (__int128)a * b % m;
    other();
  }
  other();
  return k & 2 ? r : 0; // NOLINT(clang-analyzer-core.uninitialized.UndefReturn)
}
