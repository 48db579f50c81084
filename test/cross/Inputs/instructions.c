// Each instruction of one multiply-add extension, on three words.
typedef unsigned long word;

#define EXECUTE(OUT, FORMAT)                                                   \
  __asm__(".insn " FORMAT : "=r"(OUT) : "r"(in[0]), "r"(in[1]), "r"(in[2]))

void run(word out[3], const word in[3]) {
#if FULL
  EXECUTE(out[0], "r4 0x7b, 7, 0, %0, %1, %2, %3");
  EXECUTE(out[1], "r4 0x7b, 7, 1, %0, %1, %2, %3");
  EXECUTE(out[2], "r4 0x7b, 7, 2, %0, %1, %2, %3");
#else
  EXECUTE(out[0], "r4 0x7b, 7, 2, %0, %1, %2, %3");
  EXECUTE(out[1], "r4 0x7b, 7, 3, %0, %1, %2, %3");
  EXECUTE(out[2], "r 0x2b, 7, 64 + 57, %0, %1, %2");
#endif
}
