// Runs a static program that was linked with driver.c, on Unicorn.
//
//   emulator MACHINE PROGRAM [ADDRESS]
//
// It executes the RISC-V multiply-add extensions, which QEMU lacks. For each
// call of the function at ADDRESS it prints a line on standard error: the
// instructions executed, a hash of their addresses, and a hash of the addresses
// that they read and wrote.
#include <elf.h>
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unicorn/unicorn.h>
#include <unistd.h>

enum { MemorySize = 64 << 20 };
static uint8_t Memory[MemorySize];

static uint8_t *bytesAt(uint64_t Address, uint64_t Size) {
  if (Address > MemorySize || Size > MemorySize - Address)
    errx(1, "address %#" PRIx64 " is out of range", Address);
  return Memory + Address;
}

static void check(uc_err Error) {
  if (Error)
    errx(1, "%s", uc_strerror(Error));
}

static uint64_t get(uc_engine *Engine, int Register) {
  uint64_t Value = 0;
  check(uc_reg_read(Engine, Register, &Value));
  return Value;
}

static void set(uc_engine *Engine, int Register, uint64_t Value) {
  check(uc_reg_write(Engine, Register, &Value));
}

// Machines

typedef struct {
  uc_arch Arch;
  int PC, Stack, Link, CallNumber, FirstArgument;
  // The exception that a system call raises, and Linux's numbers for the calls.
  uint32_t Trap, Read, Write, Exit;
} Architecture;

// clang-format off
static const Architecture
    AArch64 = {UC_ARCH_ARM64, UC_ARM64_REG_PC, UC_ARM64_REG_SP, UC_ARM64_REG_LR,
               UC_ARM64_REG_X8, UC_ARM64_REG_X0, 2, 63, 64, 93},
    ARM = {UC_ARCH_ARM, UC_ARM_REG_PC, UC_ARM_REG_SP, UC_ARM_REG_LR,
           UC_ARM_REG_R7, UC_ARM_REG_R0, 2, 3, 4, 1},
    RISCV = {UC_ARCH_RISCV, UC_RISCV_REG_PC, UC_RISCV_REG_SP, UC_RISCV_REG_RA,
             UC_RISCV_REG_A7, UC_RISCV_REG_A0, 8, 63, 64, 93};
// clang-format on

typedef enum { NoExtension, FullRadix, ReducedRadix } Extension;

static const struct {
  const char *Name;
  const Architecture *Architecture;
  uc_mode Mode;
  Extension Extension;
  int ThumbModel;
} Machines[] = {
    {"aarch64", &AArch64, UC_MODE_ARM},
    {"armv7", &ARM, UC_MODE_ARM},
    {"cortex-m0", &ARM, UC_MODE_THUMB, NoExtension, UC_CPU_ARM_CORTEX_M0},
    // Unicorn has no M23, whose instructions are a subset of the M33's.
    {"cortex-m23", &ARM, UC_MODE_THUMB, NoExtension, UC_CPU_ARM_CORTEX_M33},
    {"cortex-m4", &ARM, UC_MODE_THUMB, NoExtension, UC_CPU_ARM_CORTEX_M4},
    {"riscv32", &RISCV, UC_MODE_RISCV32},
    {"riscv64", &RISCV, UC_MODE_RISCV64},
    {"riscv64-mac-full", &RISCV, UC_MODE_RISCV64, FullRadix},
    {"riscv64-mac-reduced", &RISCV, UC_MODE_RISCV64, ReducedRadix},
};

static const Architecture *Machine;

// The multiply-add extensions of Cheng et al. (DAC 2024)

typedef unsigned __int128 Wide;
enum { MultiplyAdd = 0x7b, ShiftAdd = 0x2b, Nop = 0x13 };

// The instruction that a no-op has replaced, by half of its address.
static uint32_t Replaced[MemorySize / 2];

static uint32_t field(uint32_t Instruction, int Low, int Bits) {
  return Instruction >> Low & ((1U << Bits) - 1);
}

static bool belongsTo(Extension Set, uint32_t Instruction) {
  uint32_t Opcode = field(Instruction, 0, 7), Which = field(Instruction, 25, 2);
  if (field(Instruction, 12, 3) != 7)
    return false;
  if (Set == FullRadix)
    return Opcode == MultiplyAdd && Which <= 2;
  return (Opcode == MultiplyAdd && Which >= 2) ||
         (Opcode == ShiftAdd && field(Instruction, 31, 1));
}

static uint64_t compute(Extension Set, uint32_t Instruction, uint64_t X,
                        uint64_t Y, uint64_t Z) {
  if (field(Instruction, 0, 7) == ShiftAdd) // sraiadd
    return X + ((int64_t)Y >> field(Instruction, 25, 6));
  switch (field(Instruction, 25, 2)) {
  case 0: // maddlu
    return X * Y + Z;
  case 1: // maddhu
    return ((Wide)X * Y + Z) >> 64;
  case 2: // cadd or madd57lu
    return (Set == FullRadix ? ((Wide)X + Y) >> 64 : X * Y % (1ULL << 57)) + Z;
  default: // madd57hu
    return ((Wide)X * Y >> 57) + Z;
  }
}

static void onInstruction(uc_engine *Engine, uint64_t Address, uint32_t,
                          void *Set) {
  uint32_t Instruction = Replaced[Address / 2];
  if (!Instruction)
    return;
  uint64_t X = get(Engine, UC_RISCV_REG_X0 + field(Instruction, 15, 5)),
           Y = get(Engine, UC_RISCV_REG_X0 + field(Instruction, 20, 5)),
           Z = get(Engine, UC_RISCV_REG_X0 + field(Instruction, 27, 5));
  set(Engine, UC_RISCV_REG_X0 + field(Instruction, 7, 5),
      compute(*(const Extension *)Set, Instruction, X, Y, Z));
}

static int riscvLength(uint64_t Address) {
  return (Memory[Address] & 3) == 3 ? 4 : 2;
}

// A hook on a no-op is many times quicker than a trap. Instructions of the
// other extension stay, and are illegal.
static void replaceInstructions(Extension Set, uint64_t Begin, uint64_t End) {
  for (uint64_t At = Begin; At + 4 <= End; At += riscvLength(At)) {
    uint32_t Instruction;
    memcpy(&Instruction, Memory + At, 4);
    if (belongsTo(Set, Instruction)) {
      Replaced[At / 2] = Instruction;
      memcpy(Memory + At, &(uint32_t){Nop}, 4);
    }
  }
}

// Measurement

static uint64_t Measured, ReturnAddress;
static struct Trace {
  uint64_t Instructions, Code, Data;
} Trace;

static void mix(uint64_t *Hash, uint64_t Value) {
  *Hash = (*Hash ^ *Hash >> 29 ^ Value) * 0x9e3779b97f4a7c15;
}

static uint32_t countInstructions(uc_engine *Engine, uint64_t Address,
                                  uint32_t Size) {
  bool Thumb = Machine == &ARM && get(Engine, UC_ARM_REG_CPSR) >> 5 & 1;
  uint32_t Count = 0;
  for (uint64_t At = Address; At < Address + Size; Count++)
    if (Machine == &RISCV)
      At += riscvLength(At);
    else
      At += Thumb && Memory[At + 1] < 0xe8 ? 2 : 4;
  return Count;
}

static void onBlock(uc_engine *Engine, uint64_t Address, uint32_t Size,
                    void *) {
  if (!ReturnAddress && Address == Measured) {
    ReturnAddress = get(Engine, Machine->Link) & ~1ULL;
    Trace = (struct Trace){};
  } else if (Address == ReturnAddress) {
    fprintf(stderr, "%" PRIu64 " %" PRIx64 " %" PRIx64 "\n", Trace.Instructions,
            Trace.Code, Trace.Data);
    ReturnAddress = 0;
  }
  static struct {
    uint32_t Size, Count;
  } Blocks[MemorySize / 2];
  auto Block = &Blocks[Address / 2];
  if (Block->Size != Size) {
    Block->Size = Size;
    Block->Count = countInstructions(Engine, Address, Size);
  }
  Trace.Instructions += Block->Count;
  mix(&Trace.Code, Address << 32 | Size);
}

static void onAccess(uc_engine *, uc_mem_type, uint64_t Address, int, int64_t,
                     void *) {
  mix(&Trace.Data, Address);
}

// The program and its system calls

static void onException(uc_engine *Engine, uint32_t Cause, void *) {
  if (Cause != Machine->Trap)
    errx(1, "exception %u near %#" PRIx64, Cause, get(Engine, Machine->PC));
  uint64_t Number = get(Engine, Machine->CallNumber);
  uint64_t First = get(Engine, Machine->FirstArgument),
           Size = get(Engine, Machine->FirstArgument + 2);
  if (Number == Machine->Exit)
    exit((int)First);
  uint8_t *Buffer = bytesAt(get(Engine, Machine->FirstArgument + 1), Size);
  if (Number == Machine->Read)
    set(Engine, Machine->FirstArgument, read(STDIN_FILENO, Buffer, Size));
  else if (Number == Machine->Write)
    set(Engine, Machine->FirstArgument, write(STDOUT_FILENO, Buffer, Size));
  else
    errx(1, "unknown system call %" PRIu64, Number);
}

#define MEMBER(TYPE, AT, NAME)                                                 \
  (File[EI_CLASS] == ELFCLASS64 ? ((const Elf64_##TYPE *)(AT))->NAME           \
                                : ((const Elf32_##TYPE *)(AT))->NAME)

// Returns the entry point.
static uint64_t load(const char *Path, Extension Set) {
  alignas(8) static uint8_t File[MemorySize];
  FILE *Stream = fopen(Path, "rb");
  if (!Stream || !fread(File, 1, sizeof File, Stream) ||
      memcmp(File, ELFMAG, SELFMAG) != 0)
    errx(1, "%s is not an ELF file", Path);
  fclose(Stream);
  for (int I = 0; I < MEMBER(Ehdr, File, e_phnum); I++) {
    const uint8_t *Segment = File + MEMBER(Ehdr, File, e_phoff) +
                             I * MEMBER(Ehdr, File, e_phentsize);
    if (MEMBER(Phdr, Segment, p_type) != PT_LOAD)
      continue;
    uint64_t Address = MEMBER(Phdr, Segment, p_vaddr),
             Size = MEMBER(Phdr, Segment, p_filesz);
    memcpy(bytesAt(Address, Size), File + MEMBER(Phdr, Segment, p_offset),
           Size);
    if (Set != NoExtension && MEMBER(Phdr, Segment, p_flags) & PF_X)
      replaceInstructions(Set, Address, Address + Size);
  }
  return MEMBER(Ehdr, File, e_entry);
}

static void hook(uc_engine *Engine, int Kind, void *Callback, void *Context) {
  uc_hook Handle;
  check(uc_hook_add(Engine, &Handle, Kind, Callback, Context, 1, 0));
}

// Compilers copy memory through floating-point and vector registers.
static void enableCoprocessor(uc_engine *Engine) {
  if (Machine == &AArch64)
    set(Engine, UC_ARM64_REG_CPACR_EL1, 3 << 20);
  else if (Machine == &ARM)
    set(Engine, UC_ARM_REG_FPEXC, 1 << 30);
  else
    set(Engine, UC_RISCV_REG_MSTATUS, 3 << 13);
}

int main(int Count, char **Arguments) {
  if (Count != 3 && Count != 4)
    errx(2, "usage: emulator MACHINE PROGRAM [ADDRESS]");
  auto Choice = &Machines[0];
  while (strcmp(Choice->Name, Arguments[1]) != 0)
    if (++Choice == Machines + sizeof Machines / sizeof *Machines)
      errx(2, "no machine is named %s", Arguments[1]);
  Machine = Choice->Architecture;
  Extension Set = Choice->Extension;
  uint64_t Entry = load(Arguments[2], Set);

  uc_engine *Engine;
  check(uc_open(Machine->Arch, Choice->Mode, &Engine));
  if (Choice->Mode == UC_MODE_THUMB)
    check(uc_ctl_set_cpu_model(Engine, Choice->ThumbModel));
  check(uc_mem_map_ptr(Engine, 0, MemorySize, UC_PROT_ALL, Memory));
  enableCoprocessor(Engine);
  set(Engine, Machine->Stack, MemorySize);
  hook(Engine, UC_HOOK_INTR, onException, nullptr);
  if (Set != NoExtension)
    hook(Engine, UC_HOOK_CODE, onInstruction, &Set);
  if (Count == 4) {
    Measured = strtoull(Arguments[3], nullptr, 16) & ~1ULL;
    hook(Engine, UC_HOOK_BLOCK, onBlock, nullptr);
    hook(Engine, UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE, onAccess, nullptr);
  }
  uc_err Error = uc_emu_start(Engine, Entry, 0, 0, 0);
  errx(1, "%s near %#" PRIx64, Error ? uc_strerror(Error) : "stopped",
       get(Engine, Machine->PC));
}
