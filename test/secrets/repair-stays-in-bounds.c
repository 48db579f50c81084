// A repair keeps the public conditions inside a secret one. It reads no guard
// page, and writes no read-only page, that the source could never touch.
//
// RUN: %check timing %s

#include <modfold.h>
#include <stddef.h>
#include <stdint.h>

[[gnu::noinline]] static uint8_t sum_if(bool wanted, const uint8_t *data,
                                        size_t n, uint8_t *copy, bool store) {
  uint8_t sum = 0;
  if (wanted)
    for (size_t i = 0; i < 16; i++) {
      if (i < n)
        sum += data[i];
      if (store)
        copy[i] = sum;
    }
  return sum;
}

void run(MODFOLD_SECRET uint8_t *out, MODFOLD_SECRET const uint8_t *key,
         MODFOLD_PUBLIC const uint8_t *in) {
  static volatile bool no = false;
  size_t n = 3 + (in[0] & 7);
  // The data ends at a guard page, and `key` is read-only.
  out[0] = sum_if(key[0] & 1, key + 4096 - n, n, (uint8_t *)key, no);
  out[1] = sum_if(key[1] & 1, key + 4096 - n, n, out + 4096 - 16, !no);
}
