// A ladder's state stays in vectors, and its swap is a permute.
//
// DEFINE: %{cc} = %modfold -std=c23 -O2 -S -emit-llvm %s -o -
// DEFINE: %{ifma} = -madx -mbmi2 -mavx512ifma -mavx512vl
// RUN: %{cc} %{ifma} -fno-unroll-loops -Rpass=modfold 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t
//
// A product in another field does not get in the way.
// RUN: %{cc} %{ifma} -mpclmul -DCHECKSUM -Rpass=modfold 2>&1 | FileCheck %s --check-prefixes=CRC,REMARK
// CRC: these shifts are arithmetic modulo the polynomial
//
// RUN: %{cc} -madx -mbmi2 -mavx512vl | FileCheck %s --check-prefix=SCALAR
// RUN: %{cc} %{ifma} -mllvm -modfold-vectorize=false | FileCheck %s --check-prefix=SCALAR
// RUN: %{cc} %{ifma} -mllvm -modfold-lowering=portable | FileCheck %s --check-prefix=SCALAR

#include "Inputs/field.h"

// REMARK: 10 products modulo 2^255 - 19 take 4 rounds of 4 AVX-512 IFMA lanes, on 5 limbs of 51 bits

// SCALAR:     define {{.*}} @ladder(
// SCALAR-NOT: vpmadd52

// CHECK-LABEL: define {{.*}} @ladder(
// CHECK-COUNT-5: phi <4 x i64>
// CHECK-NOT:     {{insertelement .* i64 [123]$|extractelement|store|select i1}}
// CHECK:         @llvm.x86.avx512.vpmadd52l.uq.256
// CHECK-NOT:     {{insertelement .* i64 [123]$|extractelement|store|select i1}}
// CHECK:         br i1
// CHECK:         attributes {{.*}} alignstack=32
void ladder(fe *out, const fe *in, unsigned long bits) {
  fe x1 = *in % P, x2 = 1, z2 = 0, x3 = x1, z3 = 1;
  for (int i = 0; i < 64; i++) {
    swap(bits >> i & 1, &x2, &x3);
    swap(bits >> i & 1, &z2, &z3);
    fe a = add(x2, z2), aa = mul(a, a), b = sub(x2, z2), bb = mul(b, b);
    fe da = mul(sub(x3, z3), a), cb = mul(add(x3, z3), b), e = sub(aa, bb);
    x3 = mul(add(da, cb), add(da, cb));
    z3 = mul(x1, mul(sub(da, cb), sub(da, cb)));
    x2 = mul(aa, bb);
    z2 = mul(e, add(aa, mul(121665, e)));
  }
#ifdef CHECKSUM
  unsigned crc = bits;
  for (int i = 0; i < 8; i++)
    crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
  out[2] = crc;
#endif
  out[0] = x2;
  out[1] = z2;
}
