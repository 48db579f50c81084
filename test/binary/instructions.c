// Each processor's carry-less multiplier is used, and no bit loop is left.
//
// DEFINE: %{cc} = %modfold -std=c23 -O2 -ffreestanding -S %s -o -
// RUN: %{cc} --target=x86_64 -mpclmul -mssse3 | FileCheck %s --check-prefix=SSE
// RUN: %{cc} --target=x86_64 -march=icelake-server | FileCheck %s --check-prefix=AVX512
// RUN: %{cc} --target=aarch64 -march=armv8-a+aes | FileCheck %s --check-prefix=NEON
// RUN: %{cc} --target=riscv64 -march=rv64gc_zbc | FileCheck %s --check-prefix=ZBC
// RUN: %{cc} --target=x86_64 -mpclmul -Xclang -mllvm -Xclang -modfold-binary-fields=false | not grep pclmul
//
// LLVM has unrolled the short loop by the time that opt sees it.
// RUN: %clang -std=c23 -O2 -fno-vectorize -fno-slp-vectorize --target=x86_64 -S -emit-llvm %s -o - \
// RUN:   | %opt -passes=modfold -pass-remarks=modfold -disable-output 2>&1 | FileCheck %s --check-prefix=OPT
// OPT: these shifts are arithmetic modulo x^8 + x^4 + x^3 + x^2 + 1

typedef unsigned _BitInt(128) block;

static block multiply(block x, block y) {
  block z = 0;
  for (int i = 127; i >= 0; i--) {
    z ^= y & -(x >> i & 1);
    y = y >> 1 ^ ((block)0xe1 << 120 & -(y & 1));
  }
  return z;
}

// SSE-LABEL: hash:
// SSE: pclmulqdq
// AVX512-LABEL: hash:
// AVX512: vpclmulqdq {{.*}}%zmm
// NEON-LABEL: hash:
// NEON: pmull
// ZBC-LABEL: hash:
// ZBC: clmulh
void hash(block *out, const block *data, unsigned count) {
  block key = *out, total = 0;
  for (unsigned i = 0; i < count; i++)
    total = multiply(total ^ data[i], key);
  *out = total;
}

unsigned char times(unsigned char a, unsigned char b) {
  unsigned char r = 0;
  for (int i = 0; i < 8; i++, b >>= 1) {
    r ^= b & 1 ? a : 0;
    a = a << 1 ^ (a & 0x80 ? 0x1d : 0);
  }
  return r;
}

// SSE-LABEL: encode:
// SSE: pshufb
// AVX512-LABEL: encode:
// AVX512: vgf2p8mulb
// NEON-LABEL: encode:
// NEON: tbl
void encode(unsigned char *parity, const unsigned char *data,
            unsigned char factor, unsigned n) {
  for (unsigned i = 0; i < n; i++)
    parity[i] ^= times(data[i], factor);
}
