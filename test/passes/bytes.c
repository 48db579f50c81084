// RUN: %modfold -std=c23 -O2 --target=x86_64-linux-gnu -mllvm -modfold-lowering=none \
// RUN:   -S -emit-llvm %s -o - | FileCheck %s
// RUN: %modfold -std=c23 -Oz --target=x86_64-linux-gnu -mllvm -modfold-lowering=none \
// RUN:   -S -emit-llvm %s -o - | FileCheck %s

typedef unsigned char u8;
typedef unsigned _BitInt(256) u256;

// CHECK-LABEL: @little(
// CHECK: load i256, ptr %1, align 1
// CHECK-NEXT: store i256
void little(u256 *out, const u8 *in) {
  u256 x = 0;
  for (int i = 0; i < 32; i++)
    x |= (u256)in[i] << 8 * i;
  *out = x;
}

// CHECK-LABEL: @big(
// CHECK: load i224, ptr %1, align 1
// CHECK-NEXT: @llvm.bswap.i224
// CHECK-NEXT: zext i224
void big(u256 *out, const u8 *in) {
  u256 x = 0;
  for (int i = 0; i < 28; i++)
    x = x * 256 + in[i];
  *out = x;
}

// CHECK-LABEL: @from_words(
// CHECK: load i256, ptr %1, align 1
void from_words(u256 *out, const unsigned *in) {
  u256 x = 0;
  for (int i = 7; i >= 0; i--)
    x = x << 32 | in[i];
  *out = x;
}

// CHECK-LABEL: @store_big(
// CHECK: @llvm.bswap.i256
// CHECK-NEXT: store i256 {{.*}}, ptr %0, align 1
void store_big(u8 *out, const u256 *in) {
  u256 x = *in;
  for (int i = 31; i >= 0; i--, x >>= 8)
    out[i] = x;
}

// CHECK-LABEL: @store_two(
// CHECK-COUNT-2: store i256
void store_two(u8 *out, const u256 *in) {
  u256 x = in[0], y = in[1];
  for (int i = 0; i < 32; i++) {
    out[i] = x >> 8 * i;
    out[32 + i] = y >> 8 * i;
  }
}

// CHECK-LABEL: @block(
// CHECK-DAG: load i128, ptr %1, align 1
// CHECK-DAG: load i8
void block(u256 *out, const u8 *in, unsigned long left) {
  unsigned long length = left < 16 ? left : 16;
  u256 x = 0;
  for (unsigned long i = 0; i < length; i++)
    x |= (u256)in[i] << 8 * i;
  *out = x;
}

// CHECK-LABEL: @device(
// CHECK: load volatile i8
void device(u256 *out, const volatile u8 *in) {
  u256 x = 0;
  for (int i = 0; i < 32; i++)
    x = x << 8 | in[i];
  *out = x;
}

// A block of Poly1305, in both directions.
// CHECK-LABEL: @blocks_up(
// CHECK: load i128
void blocks_up(u256 *restrict sum, const u8 *in, unsigned long length) {
  for (unsigned long i = 0; i < length; i += 16) {
    unsigned long n = length - i < 16 ? length - i : 16;
    u256 x = (u256)1 << 8 * n;
    for (unsigned long j = 0; j < n; j++)
      x |= (u256)in[i + j] << 8 * j;
    *sum = *sum * 3 + x;
  }
}

// CHECK-LABEL: @blocks_down(
// CHECK: load i128
void blocks_down(u256 *restrict sum, const u8 *in, unsigned long length) {
  for (unsigned long i = 0; i < length; i += 16) {
    int n = length - i < 16 ? length - i : 16;
    u256 x = 1;
    for (int j = n - 1; j >= 0; j--)
      x = x << 8 | in[i + j];
    *sum = *sum * 3 + x;
  }
}
