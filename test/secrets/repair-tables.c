// Tables of any shape: a declared parameter, a member, a row, an array of
// structs, a chosen pointer and a switch that LLVM would make a table of.
//
// RUN: %check timing %s --verdict
// RUN: %check timing %s --targets aarch64,armv7,riscv64 --levels O2

#include <modfold.h>
#include <stddef.h>
#include <stdint.h>

struct cipher {
  uint8_t state[16];
  unsigned rounds;
};

static const uint16_t rows[3][4] = {{1, 2, 3, 4}, {50, 6, 7, 8}, {9, 10, 1, 2}};
static const struct {
  uint8_t shift;
  uint32_t mask;
} steps[4] = {{1, 0xff}, {7, 0xf0f0}, {3, 0x12345}, {9, 77}};

[[gnu::noinline]] static void stir(struct cipher *c, uint8_t k) {
  for (unsigned i = 0; i < c->rounds; i++)
    c->state[(k + i) & 15] += c->state[c->state[i & 15] & 15] + 1;
}

static int weight(uint8_t x) {
  switch (x & 7) {
  case 0:
    return 11;
  case 1:
    return 3;
  case 2:
    return 92;
  case 3:
  case 5:
    return 17;
  default:
    return x;
  }
}

void run(MODFOLD_SECRET uint32_t *out, MODFOLD_SECRET const uint8_t *key,
         MODFOLD_PUBLIC const uint8_t in[256]) {
  struct cipher c = {.rounds = 2 + (in[0] & 3)};
  __builtin_memcpy(c.state, key, 16);
  stir(&c, key[16]);
  __builtin_memcpy(out, c.state, 16);
  out[4] = in[key[17]];
  out[5] = rows[key[18] % 3][key[19] & 3];
  out[6] = (0x9e3779b9U >> steps[key[20] & 3].shift) & steps[key[20] & 3].mask;
  const uint8_t *chosen = key[21] & 1 ? in : key;
  out[7] = chosen[5];
  *(key[22] & 1 ? out + 8 : out + 9) = 5;
  out[10] = weight(key[23]);
  out[11] = __builtin_clz(key[24] | 1) + __builtin_popcount(key[25]) +
            __builtin_ctzll(key[26] | 1ULL << 40);
}
