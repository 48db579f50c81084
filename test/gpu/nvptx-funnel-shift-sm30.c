// PTX for sm_30 has no funnel shift, which came with sm_32.
//
// RUN: %modfold %wide %lenient -std=c23 -O2 --target=nvptx64-nvidia-cuda -march=sm_30 -Wno-backend-plugin -S %s -o - | FileCheck %s
// CHECK-NOT: shf.{{[lr]}}
// CHECK: ret;

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;
void mul(fe *a, const fe *b) { *a = (wide)*a * *b % P; }
