// With -flto, only the secure entry function itself returns to the non-secure
// state. A function that it calls must return in the ordinary way.
//
// RUN: %modfold %wide -std=c23 -O2 --target=thumbv8m.main-none-eabi -mcpu=cortex-m33 -mcmse -flto \
// RUN:   -fuse-ld=lld -nostdlib -r %s -o %t
// RUN: llvm-objdump -d --disassemble-symbols=entry %t | grep -cE 'bxns' > %t.in-entry
// RUN: llvm-objdump -d %t | grep -cE 'bxns' > %t.anywhere
// RUN: diff %t.in-entry %t.anywhere

unsigned _BitInt(128) state;

__attribute__((cmse_nonsecure_entry, noinline)) void entry(void) {
  state = state * state + 1;
}
