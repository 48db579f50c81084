// A length and a pointer stay public beside a secret key, and a function that
// gets a secret from one caller still gives a public result to another.
//
// RUN: %check timing %s --verdict

#define _GNU_SOURCE
#include "driver.h"
#include <modfold.h>
#include <string.h>

struct context {
  MODFOLD_PUBLIC size_t length;
  MODFOLD_SECRET uint8_t key[16];
  MODFOLD_PUBLIC const uint8_t *data;
};

[[gnu::noinline]] static uint32_t digest(const uint8_t *bytes, size_t n) {
  uint32_t h = 5381;
  while (n--)
    h = h * 33 ^ *bytes++;
  return h;
}

[[gnu::noinline]] void sign(MODFOLD_SECRET uint32_t *tag,
                            const struct context *c) {
  uint32_t checksum = digest(c->data, c->length);
  publish(c->data, c->length);
  publish(&checksum, sizeof checksum);
  *tag = digest(c->key, sizeof c->key) + checksum;
}

void run(MODFOLD_SECRET uint32_t *out, MODFOLD_SECRET const uint8_t *key,
         MODFOLD_PUBLIC const uint8_t *in) {
  struct context c = {.length = in[0], .data = in + 1};
  memcpy(c.key, key, sizeof c.key);
  sign(out, &c);
  explicit_bzero(c.key, sizeof c.key);
}
