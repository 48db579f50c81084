// Small spellings that compilers get wrong or make leak, modulo p = 2^255 - 19.
//   in:  a (32) || b (32) || choice (1), little endian; any byte values
//   out: six values of 32 bytes, in the order of run()
#include "../include/modfold.h"
#include <stddef.h>
#include <stdint.h>
#include <string.h>

const size_t in_size = 65, out_size = 6 * 32;

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(256) u256;
typedef unsigned _BitInt(512) u512;

static constexpr fe P = ((u256)1 << 255) - 19;

// Wraps at 2^256 when b > a + P, so it is not always a - b modulo p.
static fe sub(fe a, fe b) { return ((u256)a + P - b) % P; }

// The product wraps at 2^256 before it is reduced.
static fe narrow_mul(u256 a, u256 b) { return a * b % P; }

static fe choose(bool first, fe a, fe b) { return first ? a : b; }

static fe add_if(bool wanted, fe a, fe b) {
  return ((u256)a + (b & -(fe)wanted)) % P;
}

static fe add_reduced(fe a, fe b) {
  u256 sum = (u256)a + b;
  return sum >= P ? sum - P : sum;
}

// The square is compared exactly and also used as a residue.
static fe cube_or_one(fe a) {
  fe square = (u512)a * a % P;
  return ((u512)square * a + (square == 0)) % P;
}

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  u256 a, b;
  memcpy(&a, in, 32);
  memcpy(&b, in + 32, 32);
  bool choice = in[64] & 1;
  u256 results[] = {
      sub(a, b),
      narrow_mul(a, b),
      choose(choice, a, b),
      add_if(choice, a, b),
      add_reduced(a % P, b % P),
      cube_or_one(a),
  };
  memcpy(out, results, sizeof results);
}
