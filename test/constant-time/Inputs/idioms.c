// Spellings that stock compilers turn into branches, secret addresses or
// divisions. Each function reads up to 256 secret bytes and writes up to 64.
typedef unsigned _BitInt(256) u256;
typedef signed _BitInt(256) s256;
typedef unsigned _BitInt(512) u512;
typedef unsigned __int128 u128;

static constexpr u256 P = ((u256)1 << 255) - 19;

static bool secret_bit(const u256 *in) { return in[7] & 1; }

void choose(u256 *out, const u256 *in) {
  u256 a = in[0], b = in[1];
  *out = secret_bit(in) ? a : b;
}

void compare(u256 *out, const u256 *in) {
  *out = (in[0] < in[1]) + 2 * (in[2] == in[3]) +
         4 * ((s256)in[4] >= (s256)in[5]) + 8 * ((u128)in[6] > (u128)in[7]);
}

void minimum(u256 *out, const u256 *in) {
  u256 a = in[0], b = in[1];
  *out = a < b ? a : b;
}

void correct(u256 *out, const u256 *in) {
  u256 sum = in[0] % P + in[1] % P;
  *out = sum >= P ? sum - P : sum;
}

void swap(u256 *out, const u256 *in) {
  u256 difference = -(u256)secret_bit(in) & (in[0] ^ in[1]);
  out[0] = in[0] ^ difference;
  out[1] = in[1] ^ difference;
}

void scan(u256 *out, const u256 *in) {
  unsigned index = in[7] & 3;
  u256 found = 0;
  for (unsigned i = 0; i < 4; i++)
    found |= in[i] & -(u256)(i == index);
  *out = found;
}

void shift(u256 *out, const u256 *in) {
  unsigned amount = in[7] & 255;
  out[0] = in[0] << amount ^ in[1] >> amount;
  out[1] = (s256)in[2] >> amount ^ (u128)in[3] << amount / 2;
}

void bit_times(u256 *out, const u256 *in) { *out = secret_bit(in) * in[0]; }

// A bound that the compiler cannot see keeps the loop, which invites unswitching.
volatile unsigned rounds = 5;

void invariant_mask(u256 *out, const u256 *in) {
  u256 mask = -(u256)secret_bit(in), sum = in[6];
  for (unsigned i = 0, count = rounds; i < count; i++)
    sum = sum * 3 + (in[i] & mask);
  *out = sum;
}

void divide(u256 *out, const u256 *in) {
  out[0] = in[0] / 1000000000000000000000000000057uwb;
  out[1] = (u128)in[1] % 10000000000000000051U;
}

void signed_residue(u256 *out, const u256 *in) {
  typedef signed _BitInt(258) wide;
  *out = ((s256)in[0] % (wide)P + P) % P;
}

void run_time_modulus(u256 *out, const u256 *in, const u256 *modulus) {
  u256 m = *modulus, x = in[0];
  for (unsigned i = 0, count = rounds; i < count; i++)
    x = (u512)x * in[i] % m;
  *out = x;
}
