// A loop has a product in GF(2^8) and another modulo a word. The longer lanes leave the bytes only
// half a register, and PSHUFB, GFNI and TBL have no such form. The results are from Python.
//
// REQUIRES: avx2
// RUN: %modfold -std=c23 -O2 -mavx2 -Rpass=modfold %s -o %t 2>&1 | FileCheck %s --check-prefix=LANES
// RUN: %t | FileCheck %s
// RUN: %modfold -std=c23 -O2 -march=native %s -o %t && %t | FileCheck %s
// RUN: %modfold -std=c23 -O2 --target=aarch64-linux-gnu -fuse-ld=lld -static %s -o %t
// RUN: qemu-aarch64 %t | FileCheck %s
// LANES: this loop runs in 16 lanes
// CHECK: 2784585993

int printf(const char *, ...);

static unsigned char mul(unsigned char a, unsigned char b) {
  unsigned char r = 0;
  for (int i = 0; i < 8; i++, b >>= 1) {
    r ^= b & 1 ? a : 0;
    a = a << 1 ^ (a & 0x80 ? 0x1b : 0);
  }
  return r;
}
[[gnu::noinline]] void both(unsigned char *restrict out, const unsigned char *restrict in, unsigned char k,
          unsigned *restrict t, unsigned long n) {
  for (unsigned long i = 0; i < n; i++) {
    out[i] = mul(in[i], k);
    t[i] = (unsigned long)t[i] * in[i] % 998244353;
  }
}

unsigned char in[259], out[259];
unsigned words[259];
volatile unsigned char factor = 0xd3;
int main(void) {
  for (int i = 0; i < 259; i++)
    in[i] = i, words[i] = -i;
  both(out, in, factor, words, 259);
  unsigned digest = 0;
  for (int i = 0; i < 259; i++)
    digest = digest * 31 + out[i] + words[i];
  printf("%u\n", digest);
}
