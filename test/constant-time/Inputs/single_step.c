// Runs SUBJECT(out, in) one instruction at a time on each input, and prints the
// length and a hash of its trace: every program counter and stack pointer, and
// every register that goes into an address.
//
// usage: single_step REGISTERS INPUT_SIZE < inputs
// REGISTERS holds a 16-bit set of registers for each byte of the program.
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { TrapFlag = 0x100, MaxText = 1 << 20, MaxData = 1 << 12 };

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern const char __executable_start[];
void SUBJECT(void *Out, const void *In);

static uint16_t AddressRegisters[MaxText];
static volatile uint64_t Steps, Hash;

static void record(uint64_t Value) {
  uint64_t Mixed = (Hash ^ Value) * 0x9e3779b97f4a7c15;
  Hash = Mixed ^ Mixed >> 29;
}

static void step(int, siginfo_t *, void *Context) {
  const greg_t *Registers = ((ucontext_t *)Context)->uc_mcontext.gregs;
  uintptr_t Offset = Registers[REG_RIP] - (uintptr_t)__executable_start;
  // All that lies outside the program is memcpy and its like.
  unsigned Used =
      Offset < MaxText ? AddressRegisters[Offset] : 1 << REG_RDI | 1 << REG_RSI;
  Used |= 1 << REG_RIP | 1 << REG_RSP;
  for (int I = 0; I <= REG_RIP; I++)
    if (Used >> I & 1)
      record(Registers[I]);
  Steps++;
}

[[gnu::noinline]] static void toggleTracing(void) {
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() ^ TrapFlag);
}

int main(int, char **Words) {
  FILE *Table = fopen(Words[1], "rb");
  if (!Table || !fread(AddressRegisters, 1, sizeof AddressRegisters, Table))
    return 2;
  struct sigaction Action = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};
  sigaction(SIGTRAP, &Action, nullptr);

  alignas(64) static char In[MaxData], Out[MaxData];
  while (fread(In, strtoul(Words[2], nullptr, 10), 1, stdin) == 1) {
    Steps = Hash = 0;
    toggleTracing();
    SUBJECT(Out, In);
    toggleTracing();
    printf("%lu %lx\n", Steps, Hash);
  }
}
