// A hash with the usual context needs no marks of its own. Its lengths stay
// public beside its buffer, with secret input, with public input, and when a
// secret decides whether it runs.
//
// RUN: %check timing %s --verdict
// RUN: %check timing %s --targets aarch64,cortex-m4,riscv64 --levels O2

#include <modfold.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint8_t block[16];
  size_t used;
  uint32_t h[4];
  uint64_t total;
} context;

static void compress(context *c, const uint8_t *block) {
  for (int i = 0; i < 16; i++) {
    uint32_t t = c->h[i & 3] + block[i] + (c->h[(i + 1) & 3] ^ 0x9e3779b9);
    c->h[(i + 2) & 3] ^= t << 7 | t >> 25;
  }
}

[[gnu::noinline]] static void update(context *c, const void *data,
                                     size_t size) {
  const uint8_t *bytes = data;
  c->total += size;
  while (size) {
    size_t take = sizeof c->block - c->used;
    if (take > size)
      take = size;
    __builtin_memcpy(c->block + c->used, bytes, take);
    c->used += take;
    bytes += take;
    size -= take;
    if (c->used == sizeof c->block) {
      compress(c, c->block);
      c->used = 0;
    }
  }
}

static void hash(uint8_t digest[16], const uint8_t *bytes, size_t size) {
  context c = {.h = {1, 2, 3, 4}};
  update(&c, bytes, size);
  c.block[c.used++] = 0x80;
  __builtin_memset(c.block + c.used, 0, sizeof c.block - c.used);
  c.h[0] += c.total;
  compress(&c, c.block);
  __builtin_memcpy(digest, c.h, 16);
}

void run(MODFOLD_SECRET uint8_t *out, MODFOLD_SECRET const uint8_t *key,
         MODFOLD_PUBLIC const uint8_t *in) {
  uint8_t open[16], mixed[32];
  hash(open, in, 20);
  hash(out, key, open[0] & 63);
  if (key[1] & 1)
    hash(out + 16, key, in[2] & 31);
  for (int i = 0; i < 32; i++)
    mixed[i] = key[i];
  for (int i = 0; i < 16; i++)
    mixed[i] = open[i];
  for (int i = 0; i < 16; i++)
    open[i] = mixed[i] + 1;
  hash(out + 32, mixed, 17 + (open[0] & 15));
}
