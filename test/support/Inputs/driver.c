// Reads a case's index and input, runs it and writes its output, until the
// input ends. It needs no C library, so it links for any Linux target.
#include <stddef.h>
#include <stdint.h>

extern const struct {
  void (*Run)(void *Out, const void *In);
  unsigned InSize, OutSize;
} Cases[];

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier)
#if defined(__x86_64__)
enum { Read = 0, Write = 1, Exit = 60 };
#define TRAP "syscall"
#define REGISTERS "rax", "rdi", "rsi", "rdx", "rax"
#elif defined(__i386__)
enum { Read = 3, Write = 4, Exit = 1 };
#define TRAP "int $0x80"
#define REGISTERS "eax", "ebx", "ecx", "edx", "eax"
#elif defined(__aarch64__)
enum { Read = 63, Write = 64, Exit = 93 };
#define TRAP "svc 0"
#define REGISTERS "x8", "x0", "x1", "x2", "x0"
#elif defined(__arm__)
enum { Read = 3, Write = 4, Exit = 1 };
#define TRAP "svc 0"
#define REGISTERS "r7", "r0", "r1", "r2", "r0"
#elif defined(__riscv)
enum { Read = 63, Write = 64, Exit = 93 };
#define TRAP "ecall"
#define REGISTERS "a7", "a0", "a1", "a2", "a0"
#elif defined(__powerpc64__)
enum { Read = 3, Write = 4, Exit = 1 };
#define TRAP "sc"
#define REGISTERS "r0", "r3", "r4", "r5", "r3"
#endif

#define BIND(NUMBER, FIRST, SECOND, THIRD, RESULT)                             \
  register long N __asm__(NUMBER) = Number;                                    \
  register long A __asm__(FIRST) = First;                                      \
  register void *B __asm__(SECOND) = Buffer;                                   \
  register long C __asm__(THIRD) = Size;                                       \
  register long Result __asm__(RESULT)
#define BIND_ALL(...) BIND(__VA_ARGS__)

// Out of line, so that the kernel may clobber any caller-saved register.
[[gnu::noinline]] static long systemCall(long Number, long First, void *Buffer,
                                         long Size) {
  BIND_ALL(REGISTERS);
  __asm__ volatile(TRAP
                   : "=r"(Result)
                   : "r"(N), "r"(A), "r"(B), "r"(C)
                   : "memory");
  return Result;
}

void *memset(void *To, int Byte, size_t Size) {
  for (size_t I = 0; I < Size; I++)
    ((uint8_t *)To)[I] = Byte;
  return To;
}

void *memmove(void *To, const void *From, size_t Size) {
  for (size_t I = 0; I < Size; I++) {
    size_t At = (uintptr_t)To < (uintptr_t)From ? I : Size - 1 - I;
    ((uint8_t *)To)[At] = ((const uint8_t *)From)[At];
  }
  return To;
}

[[gnu::alias("memmove")]] void *memcpy(void *, const void *, size_t);

// ARM's libgcc calls this on division by zero.
int raise(int Signal) { return (int)systemCall(Exit, Signal, nullptr, 0); }

// Standard input and output are files, so transfers are never partial.
#if defined(__x86_64__) || defined(__i386__)
[[gnu::force_align_arg_pointer]]
#endif
void _start(void) {
  alignas(16) static uint8_t In[1 << 16], Out[1 << 16];
  uint16_t Index = 0;
  while (systemCall(Read, 0, &Index, sizeof Index) > 0) {
    systemCall(Read, 0, In, Cases[Index].InSize);
    memset(Out, 0, Cases[Index].OutSize);
    Cases[Index].Run(Out, In);
    systemCall(Write, 1, Out, Cases[Index].OutSize);
  }
  systemCall(Exit, 0, nullptr, 0);
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
