// No idle arm reads memory that has no value yet, where that would be reported.
//
// RUN: %modfold -std=gnu23 -O2 -fsanitize=memory -fno-discard-value-names -S -emit-llvm %s -o - | FileCheck %s
// CHECK: br i1 %is_first
// RUN: %modfold -std=gnu23 -O2 -S -emit-llvm %s -o - | not grep 'br i1'

#include "Inputs/common.h"

void accumulate(u64 *total, u64 x, bool is_first) {
  if (is_first)
    *total = (u128)x * x % P;
  else
    *total = (u128)*total * x % P;
}
