// A division by a constant is never a divide instruction or a library call, even in a file that
// multiplies nothing. This is ML-KEM's Compress.
//
// RUN: %modfold -std=c23 -Oz --target=x86_64-linux-gnu -S %s -o - | FileCheck %s
// RUN: %modfold -std=c23 -O0 --target=aarch64-linux-gnu -S %s -o - | FileCheck %s
// RUN: %modfold -std=c23 -O2 --target=thumbv6m-none-eabi -S %s -o - | FileCheck %s
// CHECK-NOT: {{^[[:space:]]+[isu]?div|__aeabi_.*div}}

unsigned by_level(unsigned x, int level) {
  return level == 0 ? x / 3329 : level == 1 ? x / 7681 : x / 12289;
}

void compress(unsigned char *out, const unsigned short *f) {
  for (int i = 0; i < 256; i++)
    out[i] = (((unsigned)f[i] << 4) + 1664) / 3329 % 16;
}
