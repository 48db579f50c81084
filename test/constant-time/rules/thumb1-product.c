// On Thumb-1, a product modulo a run-time word calls no run-time routine, whose time may depend on
// its operands.
//
// RUN: %modfold -std=c23 -O2 --target=thumbv6m-none-eabi -S %s -o - | FileCheck %s
// CHECK-NOT: {{__aeabi_lmul|__mul[sdt]i3}}

void scale(unsigned *a, unsigned k, unsigned m, int n) {
  for (int i = 0; i < n; i++)
    a[i] = (unsigned long long)a[i] * k % m;
}
