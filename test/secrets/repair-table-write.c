// A shuffle that reads and writes a local array at secret indices uses no
// address that depends on the secret.
//
// RUN: %check timing %s

#include <modfold.h>
#include <stdint.h>
#include <string.h>

void run(MODFOLD_SECRET uint8_t *out, MODFOLD_SECRET const uint8_t *key) {
  uint8_t state[64];
  for (int i = 0; i < 64; i++)
    state[i] = i;
  unsigned j = 0;
  for (int i = 0; i < 64; i++) {
    j = (j + state[i] + key[i]) & 63;
    uint8_t t = state[i];
    state[i] = state[j];
    state[j] = t;
  }
  memcpy(out, state, sizeof state);
}
