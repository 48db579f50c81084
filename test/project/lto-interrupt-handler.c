// With -flto, only the handler itself returns from the interrupt. A function
// that it calls must return to it, or its registers and stack are never
// restored.
//
// RUN: %modfold %wide -std=c23 -O2 --target=riscv64-none-elf -flto \
// RUN:   -fuse-ld=lld -nostdlib -Wl,-e,entry %s -o %t
// RUN: llvm-objdump -d --disassemble-symbols=entry %t | grep -cE 'mret' > %t.in-entry
// RUN: llvm-objdump -d %t | grep -cE 'mret' > %t.anywhere
// RUN: diff %t.in-entry %t.anywhere

unsigned _BitInt(128) state;

#ifdef __riscv
[[gnu::interrupt]]
#endif
[[gnu::noinline]] void entry(void) {
  state = state * state + 1;
}
