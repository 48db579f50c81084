// Inline assembly may take secrets if all its instructions are on the list, and
// its addresses are public. Other assembly may take public values.
//
// RUN: split-file --leading-lines %s %t
// RUN: %check timing %t/plain.c --verdict
// RUN: %check rejected %t/branch.c %t/divide.c %t/index.c %t/bytes.c %t/memory.c

//--- plain.c
#include <modfold.h>
#include <stdint.h>

void run(MODFOLD_SECRET uint64_t *out, MODFOLD_SECRET const uint64_t *key,
         MODFOLD_PUBLIC const uint64_t *in) {
  uint64_t x = key[0], count = in[0] & 7;
  __asm__("addq 8(%1), %0; rolq $7, %0 # Both are on the list."
          : "+&r"(x)
          : "r"(key), "m"(key[1])
          : "cc");
  __asm__("1: decq %0; jg 1b" : "+r"(count) : : "cc");
  __asm__ volatile("" : : "r"(out) : "memory");
  out[0] = x + count;
}

//--- branch.c
#include <modfold.h>

int run(MODFOLD_SECRET int x) {                                   // MARK
  __asm__("testl %0, %0; jz 1f; incl %0; 1:" : "+r"(x) : : "cc"); // LEAK
  return x;
}

//--- divide.c
#include <modfold.h>

unsigned run(MODFOLD_SECRET unsigned x) { // MARK
  unsigned high = 0;
  __asm__("divl %2" : "+a"(x), "+d"(high) : "r"(7) : "cc"); // LEAK
  return x;
}

//--- index.c
#include <modfold.h>

long run(const long *table, MODFOLD_SECRET long x) {               // MARK
  __asm__("movq (%1,%0,8), %0" : "+r"(x) : "r"(table) : "memory"); // LEAK
  return x;
}

//--- bytes.c
#include <modfold.h>

int run(MODFOLD_SECRET int x) {    // MARK
  __asm__(".byte 0x90" : "+r"(x)); // LEAK
  return x;
}

//--- memory.c
#include <modfold.h>

void run(MODFOLD_SECRET const char *key) { // MARK
  __asm__ volatile("cmpb $0, (%0); jz 1f; nop; 1:" : : "r"(key) : "memory"); // LEAK
}
