// Spellings that stock compilers turn into branches, secret addresses or
// divisions. Each function reads up to 256 secret bytes and writes up to 64.
typedef unsigned _BitInt(256) u256;
typedef signed _BitInt(256) s256;
typedef unsigned _BitInt(512) u512;
typedef unsigned _BitInt(128) u128;
typedef signed _BitInt(128) s128;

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

void chained(u256 *out, const u256 *in) {
  u256 a = in[0], b = in[1], c = in[2];
  u512 sum = (u512)a + b;
  out[0] = a < b ? b : a > c ? c : a == c ? a + b : a >> 3;
  out[1] = sum >= 2 * (u512)P ? sum - 2 * (u512)P : sum >= P ? sum - P : sum;
}

static u256 cube(u256 x) { return x * x * x; }

void costly_arms(u256 *out, const u256 *in) {
  u256 a = in[0], b = in[1], c = in[2];
  out[0] = c & 1 ? a * b : c & 2 ? cube(a) : a / 2;
  out[1] =
      (a < b && b < c) || a == 0 ? (c & 4 ? a << (c & 255) : b) + c : b * c;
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

// A bound that the compiler cannot see keeps the loop, which invites
// unswitching.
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

void sign_masks(u256 *out, const u256 *in) {
  u256 negative = (s256)in[0] >> 255, odd = -(in[1] & 1);
  out[0] = in[2] + (P & negative) - (in[3] | odd);
  out[1] = (in[4] & -(in[5] >> 255)) + ((s256)in[6] < 0 ? -in[6] : in[6]);
}

void two_words(u256 *out, const u256 *in) {
  u128 a = in[0], b = in[1], sum = a + b, mask = (s128)a >> 127;
  out[0] = (sum < a ? sum + 159 : sum) ^ (b & mask) ^ secret_bit(in) * b;
  out[1] = (a | -(u128)secret_bit(in)) + (a > b ? a - b : 0);
}

void count_bits(u256 *out, const u256 *in) {
  out[0] = __builtin_clzg(in[0], 256) + __builtin_ctzg(in[1], 256) +
           __builtin_popcountg(in[2]) + __builtin_clzg((u128)in[3], 128);
  unsigned amount = in[7] & 255;
  out[1] = in[4] << amount | in[4] >> (-amount & 255);
}

void overflow(u256 *out, const u256 *in) {
  u256 sum, product;
  bool carried = __builtin_add_overflow(in[0], in[1], &sum);
  out[0] = carried ? ~(u256)0 : sum;
  out[1] = __builtin_mul_overflow(in[2], in[3], &product) ? 0 : product;
}

void long_shift(u256 *out, const u256 *in) {
  typedef unsigned _BitInt(1536) u1536;
  u1536 x;
  __builtin_memcpy(&x, in, sizeof x);
  unsigned amount = in[7] & 1023;
  *out = (x << amount ^ x >> amount) % P;
}

void long_scan(u256 *out, const u256 *in) {
  unsigned index = in[7] & 7;
  u256 found = 0;
  for (unsigned i = 0, count = rounds; i < count; i++) {
    u256 entry = in[i];
    found = i == index ? entry : found;
  }
  *out = found;
}

void square_and_multiply(u256 *out, const u256 *in) {
  u256 base = in[0] % P, power = 1;
  for (unsigned i = 0, count = rounds; i < count; i++) {
    power = (u512)power * power % P;
    u256 product = (u512)power * base % P;
    power = in[1] >> i & 1 ? product : power;
  }
  *out = power;
}

extern void keep_if(u256 *x, unsigned bit);

void across_files(u256 *out, const u256 *in) {
  u256 sum = 0;
  bool bit = secret_bit(in);
  for (unsigned i = 0, count = rounds; i < count; i++) {
    u256 entry = in[i];
    keep_if(&entry, bit);
    sum += entry;
  }
  *out = sum;
}
