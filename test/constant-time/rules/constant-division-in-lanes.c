// A division by a constant is no divide instruction or library call in a vector
// either, whether the source or LLVM made that vector.
//
// DEFINE: %{scan} = -ffreestanding -S %s -o - | FileCheck %s
// RUN: %modfold -O2 --target=armv7a-linux-gnueabihf -mfpu=neon %{scan}
// RUN: %modfold -O2 --target=thumbv8.1m.main-none-eabi -mcpu=cortex-m55 %{scan}
// RUN: %modfold -O2 --target=thumbv6m-none-eabi %{scan}
// RUN: %modfold -O2 --target=riscv64-linux-gnu -march=rv64gc_zve64x %{scan} --check-prefix=LANES
// RUN: %modfold -O2 --target=riscv32-linux-gnu -march=rv32gc_zve32x %{scan} --check-prefix=LANES
// RUN: %modfold -O2 --target=riscv32-linux-gnu -march=rv32gc_zve64x %{scan} --check-prefix=LANES
// RUN: %modfold -O2 --target=riscv32-linux-gnu -march=rv32gcv %{scan} --check-prefix=LANES
// RUN: %modfold -Oz --target=riscv64-linux-gnu -march=rv64gcv %{scan}
// RUN: %modfold -Oz --target=riscv64-linux-gnu %{scan}
// RUN: %modfold -Oz --target=aarch64-linux-gnu %{scan}
// RUN: %modfold -O2 --target=aarch64-linux-gnu %{scan}
// RUN: %modfold -O0 --target=x86_64-linux-gnu %{scan}
// RUN: %modfold -Oz --target=x86_64-linux-gnu %{scan}
// CHECK-NOT: {{^[[:space:]]+v?[isu]?(div|rem)|__aeabi_.*div|__u?(div|mod)}}
//
// LLVM may divide a loop's length by that of a scalable vector.
// LANES-NOT: {{^[[:space:]]+v(div|rem)|__u?(div|mod)}}

#include <stdint.h>

typedef uint32_t pair __attribute__((vector_size(8)));
typedef int64_t quad __attribute__((vector_size(32)));

void reduce(uint64_t *x, int n) {
#pragma clang loop vectorize(enable)
  for (int i = 0; i < n; i++)
    x[i] %= 4294967291;
}

void scale(int64_t *x, int n) {
#pragma clang loop vectorize(enable)
  for (int i = 0; i < n; i++)
    x[i] /= -3329;
}

void reduce_pair(pair *x) { *x %= 101; }

// At -O0, such a literal is a variable.
#ifdef __OPTIMIZE__
void scale_each(quad *x) { *x /= (quad){3, -7, 1000000007, 1LL << 40}; }
#endif
