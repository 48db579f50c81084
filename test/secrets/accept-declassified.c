// Rejection sampling may loop on a declassified bit. A buffer is public once it
// is declassified, or overwritten with public data.
//
// RUN: %check timing %s --verdict

#include "driver.h"
#include <modfold.h>
#include <string.h>

static uint32_t sample(uint32_t *state) {
  uint32_t candidate;
  do {
    *state = *state * 1664525 + 1013904223;
    candidate = *state >> 20;
  } while (reveal(modfold_declassify(candidate >= 3329)));
  return candidate;
}

void run(MODFOLD_SECRET uint32_t *out, MODFOLD_SECRET const uint32_t *key,
         MODFOLD_PUBLIC const uint32_t *in) {
  uint32_t state = key[0], buffer[8];
  for (int i = 0; i < 8; i++)
    buffer[i] = sample(&state);
  memcpy(out, buffer, sizeof buffer);

  memcpy(buffer, in, sizeof buffer);
  publish(buffer, sizeof buffer);

  for (int i = 0; i < 8; i++)
    buffer[i] ^= key[1 + i];
  modfold_declassify_memory(buffer, sizeof buffer);
  reveal_memory(buffer, sizeof buffer);
  publish(buffer, sizeof buffer);
}
