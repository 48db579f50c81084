// Each target uses its own instructions, and limbs stay unpacked in a loop.

// DEFINE: %{compile} = %modfold -std=c23 -O2 -S -o - %s \
// DEFINE:   -Xclang -fexperimental-max-bitint-width=512
// DEFINE: %{riscv} = %{compile} --target=riscv64

// RUN: %{compile} --target=aarch64 | FileCheck %s --check-prefix=AARCH64
// AARCH64-DAG: umulh
// AARCH64-DAG: adcs
// AARCH64-DAG: csel

// RUN: %{compile} --target=armv7a-none-eabi | FileCheck %s --check-prefix=ARM
// RUN: %{compile} --target=thumbv7em-none-eabi | FileCheck %s --check-prefix=ARM
// RUN: %{compile} %lenient --target=thumbv7m-none-eabi | not grep umaal
// ARM: umaal

// RUN: %{riscv} | not grep '\.insn'
// RUN: %{riscv} -mllvm -modfold-riscv-mac=full | FileCheck %s --check-prefix=FULL
// FULL-DAG: .insn r4 123, 7, 0,
// FULL-DAG: .insn r4 123, 7, 1,
// FULL-DAG: .insn r4 123, 7, 2,

// RUN: %{riscv} -mllvm -modfold-riscv-mac=reduced | FileCheck %s --check-prefix=REDUCED
// REDUCED-DAG: .insn r4 123, 7, 2,
// REDUCED-DAG: .insn r4 123, 7, 3,
// REDUCED-DAG: .insn r 43, 7, 121,

// Packing and unpacking both shift a limb by 7 bits.
// RUN: %{riscv} -mllvm -modfold-riscv-mac=reduced -emit-llvm | FileCheck %s --check-prefix=LIMBS
// LIMBS:         define {{.*}} @power
// LIMBS-COUNT-5: phi i64
// LIMBS-NOT:     {{shl|lshr}} {{.*}}, 7{{$}}
// LIMBS:         br i1 {{.*}} !llvm.loop

// RUN: not %{compile} --target=riscv32 -mllvm -modfold-riscv-mac=full 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TARGET
// TARGET: error: -modfold-riscv-mac needs a riscv64 target, not 'riscv32

// RUN: not %{riscv} -mllvm -modfold-riscv-mac=full -mllvm -modfold-radix=reduced 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RADIX
// RADIX: error: -modfold-riscv-mac and -modfold-radix ask for different radixes

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;

static constexpr fe P = ((wide)1 << 255) - 19;

fe power(fe x, unsigned squarings) {
  do
    x = (wide)x * x % P;
  while (--squarings);
  return x;
}
