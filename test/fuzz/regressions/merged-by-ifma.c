// Only the merging of these totals uses IFMA, which has no instruction on two
// registers at once.
// RUN: %modfold -std=c23 -O3 --target=x86_64-linux-gnu -march=x86-64-v4 -mavx512ifma -ffreestanding \
// RUN:   -Rpass=modfold -c %s -o %t 2>&1 | FileCheck %s
// CHECK: this loop runs in 8 lanes

unsigned squares(const unsigned *r, int n) {
  unsigned total = 0;
  for (int i = 0; i < n; i++)
    total = ((unsigned __int128)r[i] * r[i] + total) % 0x80000001;
  return total;
}
