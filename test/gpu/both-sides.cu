// One command gives the plugin to both sides, and they agree on the layout of a
// struct. Running the whole command needs CUDA's tools, as in cmake.test.
//
// RUN: %cuda -O2 -c %s -### 2>&1 | FileCheck %s --check-prefix=JOBS
// JOBS: "-triple" "nvptx64{{.*}}-fpass-plugin=
// JOBS: "-triple" "x86_64{{.*}}-fpass-plugin=
//
// DEFINE: %{compile} = -O2 -S -Rpass=modfold %s -o %t 2>&1 | FileCheck %s
// RUN: %cuda --cuda-device-only %{compile} -DSIDE=nvptx
// RUN: %cuda --cuda-host-only %{compile} -DSIDE=x86-64
// CHECK: reduced modulo 2^255 - 19 {{.*}}([[SIDE]])
//
// RUN: %cuda --cuda-host-only -O2 -c %root/examples/cuda/add_points.cu -o %t

#include <cuda_runtime.h>

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;

struct Mixed {
  char tag;
  fe x;
  unsigned _BitInt(96) y;
  unsigned _BitInt(381) z;
  unsigned __int128 w;
};
static_assert(offsetof(Mixed, x) == 8 && offsetof(Mixed, y) == 40 &&
              offsetof(Mixed, z) == 56 && offsetof(Mixed, w) == 112 &&
              sizeof(Mixed) == 128 && alignof(fe) == 8);

__host__ __device__ void square(Mixed *m) {
  m->x = (wide)m->x * m->x % (((wide)1 << 255) - 19);
}
