// Reads a case's index and input, runs it and writes its output, until the
// input ends. It needs no C library, so it links for any target.
#include <stddef.h>
#include <stdint.h>

#ifdef SECRET
#include <valgrind/memcheck.h>
#else
#define VALGRIND_MAKE_MEM_UNDEFINED(Bytes, Size)
#define VALGRIND_MAKE_MEM_DEFINED(Bytes, Size)
#endif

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

#if defined(__wasm__)
enum { Read, Write, Exit };
[[clang::import_name("systemCall")]] long systemCall(long, long, void *, long);
#else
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
#endif

// What modfold.h calls for the bytes that a program declassifies.
void modfold_tell_checker(const void *Bytes, size_t Size) {
  VALGRIND_MAKE_MEM_DEFINED(Bytes, Size);
}

int memcmp(const void *A, const void *B, size_t Size) {
  for (const uint8_t *X = A, *Y = B; Size--; X++, Y++)
    if (*X != *Y)
      return *X - *Y;
  return 0;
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

// By words where it can, so as not to distort instruction counts.
void *memcpy(void *To, const void *From, size_t Size) {
  typedef size_t Word [[gnu::may_alias]];
  if (((uintptr_t)To | (uintptr_t)From | Size) % sizeof(Word))
    return memmove(To, From, Size);
  for (size_t I = 0; I < Size / sizeof(Word); I++)
    ((Word *)To)[I] = ((const Word *)From)[I];
  return To;
}

#if defined(__arm__) && !defined(__linux__)
#define WITH_ALIGNMENTS(NAME, BODY, ...)                                       \
  void NAME(__VA_ARGS__) { BODY; }                                             \
  [[gnu::alias(#NAME)]] void NAME##4(__VA_ARGS__);                             \
  [[gnu::alias(#NAME)]] void NAME##8(__VA_ARGS__)
WITH_ALIGNMENTS(__aeabi_memcpy, memcpy(A, B, N), void *A, void *B, size_t N);
WITH_ALIGNMENTS(__aeabi_memmove, memmove(A, B, N), void *A, void *B, size_t N);
WITH_ALIGNMENTS(__aeabi_memset, memset(A, B, N), void *A, size_t N, int B);
WITH_ALIGNMENTS(__aeabi_memclr, memset(A, 0, N), void *A, size_t N);
#endif

// Debian has no run-time library for RV32.
#if defined(__riscv) && __riscv_xlen == 32
uint64_t __udivdi3(uint64_t A, uint64_t B) {
  uint64_t Quotient = 0;
  for (int I = 63; I >= 0; I--)
    if (A >> I >= B) {
      A -= B << I;
      Quotient |= 1ULL << I;
    }
  return Quotient;
}
int64_t __divdi3(int64_t A, int64_t B) {
  uint64_t Size = __udivdi3(A < 0 ? -(uint64_t)A : A, B < 0 ? -(uint64_t)B : B);
  return (A < 0) == (B < 0) ? Size : -Size;
}
uint64_t __umoddi3(uint64_t A, uint64_t B) { return A - __udivdi3(A, B) * B; }
int64_t __moddi3(int64_t A, int64_t B) { return A - __divdi3(A, B) * B; }
#endif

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
    VALGRIND_MAKE_MEM_UNDEFINED(In, Cases[Index].InSize);
    Cases[Index].Run(Out, In);
    VALGRIND_MAKE_MEM_DEFINED(Out, Cases[Index].OutSize);
    systemCall(Write, 1, Out, Cases[Index].OutSize);
  }
  systemCall(Exit, 0, nullptr, 0);
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
