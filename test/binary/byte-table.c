// A byte of a CRC is looked up in a table only where time may depend on data.
//
// DEFINE: %{cc} = %modfold -std=c23 -O2 -S -emit-llvm %s -o -
// RUN: %{cc} -mllvm -modfold-variable-time | FileCheck %s
// RUN: %{cc} | not grep load

// CHECK: constant [256 x i32] [i32 0, i32 1996959894,
// CHECK: constant [256 x i16] [i16 0, i16 4129,

// CHECK-LABEL: @reflected(
// CHECK: load i32
unsigned reflected(unsigned c, unsigned char byte) {
  c ^= byte;
  for (int i = 0; i < 8; i++)
    c = c & 1 ? c >> 1 ^ 0xedb88320 : c >> 1;
  return c;
}

// CHECK-LABEL: @normal(
// CHECK: load i16
unsigned short normal(unsigned short c, unsigned char byte) {
  c ^= byte << 8;
  for (int i = 0; i < 8; i++)
    c = c & 0x8000 ? c << 1 ^ 0x1021 : c << 1;
  return c;
}
