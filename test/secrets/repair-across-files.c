// Marks on a declaration in a header are the contract between files. They bind
// a definition that does not repeat them, and say what a caller gets back.
//
// RUN: split-file --leading-lines %s %t
// RUN: %check timing %t/compress.c %t/caller.c

//--- compress.h
#include <modfold.h>
#include <stdint.h>

void compress(MODFOLD_SECRET uint8_t *to, MODFOLD_SECRET const uint16_t *from,
              MODFOLD_PUBLIC int n);

//--- compress.c
#include "compress.h"

void compress(uint8_t *to, const uint16_t *from, int n) {
  for (int i = 0; i < n; i++)
    to[i] = (((uint32_t)from[i] << 4) + 1664) / 3329 & 15;
}

//--- caller.c
#include "compress.h"

static const uint8_t names[] = "0f1e2d3c4b5a6978";

void run(MODFOLD_SECRET uint8_t *out, MODFOLD_SECRET const uint16_t *key) {
  uint8_t digits[32];
  compress(digits, key, 32);
  for (int i = 0; i < 32; i++)
    out[i] = names[digits[i] & 15];
}
