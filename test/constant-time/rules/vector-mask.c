// A mask on vectors does not become a masked store, in a file with no field.
//
// RUN: %modfold -std=c23 -O2 --target=x86_64-linux-gnu -march=x86-64-v3 -S %s -o - | FileCheck %s
// CHECK-NOT: maskmov

typedef int vector __attribute__((vector_size(32)));

void move_if(vector *out, const vector *in, const vector *secret) {
  vector mask = secret[0] == secret[1];
  *out = (*in & mask) | (*out & ~mask);
}
