// Loops that were written with no thought for vectors. check_drafts.py has what
// each must compute.
#include <stddef.h>
#include <stdint.h>

enum { Kem = 3329, Falcon = 12289, Koala = 2130706433, Mersenne = 2147483647 };
enum { Contest = 1000000007 };

uint16_t last_value(uint16_t *r, const uint16_t *a, size_t n) {
  uint16_t last = 0;
  for (size_t i = 0; i < n; i++)
    r[i] = last = (uint32_t)r[i] * a[i] % Falcon;
  return last;
}

uint16_t greatest(const uint16_t *r, const uint16_t *a, size_t n) {
  uint16_t most = 0;
  for (size_t i = 0; i < n; i++) {
    uint16_t x = (uint32_t)r[i] * a[i] % Kem;
    if (x > most)
      most = x;
  }
  return most;
}

void fold_in_place(uint32_t *r, const uint32_t *a, size_t n) {
  uint32_t x = *a;
  for (size_t i = 0; i < n; i++)
    r[i] = (r[2 * i] + (uint64_t)x * r[2 * i + 1]) % Koala;
}

void backwards(uint32_t *r, const uint32_t *a, size_t n) {
  for (size_t i = n; i-- > 0;)
    r[i] = (uint64_t)a[i] * a[i] % Koala;
}

void inverses(uint16_t *r, const uint16_t *a, size_t n) {
  for (size_t i = 0; i < n; i++) {
    uint32_t x = a[i], power = 1;
    for (int e = Kem - 2; e; e >>= 1, x = x * x % Kem)
      if (e & 1)
        power = power * x % Kem;
    r[i] = power;
  }
}

uint32_t grand_product(const uint32_t *r, const uint32_t *a, size_t n) {
  uint32_t product = *r;
  for (size_t i = 0; i < n; i++)
    product = (uint64_t)product * a[i] % Koala;
  return product;
}

void cyclic_product(uint32_t *r, const uint32_t *a, int n, int rows) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < n; j++)
      r[(7 * i + j) % n] =
          (r[(7 * i + j) % n] + (uint64_t)a[n + i] * a[j]) % Koala;
}

void negacyclic_product(uint16_t *r, const uint16_t *a) {
  for (int k = 0; k < 64; k++) {
    uint32_t sum = 0;
    for (int i = 0; i < 64; i++)
      if (i <= k)
        sum = (sum + (uint32_t)a[i] * a[64 + k - i] % Kem) % Kem;
      else
        sum = (sum + Kem - (uint32_t)a[i] * a[128 + k - i] % Kem) % Kem;
    r[k] = sum;
  }
}

void signed_accumulate(int16_t *r, const int16_t *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = (r[i] + a[i] * -32767) % Falcon;
}

void signed_trits(int16_t *r, const int16_t *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = r[i] * a[i] % Falcon * -2 % Falcon / -3;
}

void half_index(uint16_t *r, const uint16_t *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = (uint32_t)r[i] * a[i / 2] % Kem;
}

void packed_bits(uint16_t *r, const uint16_t *a, int n) {
  for (int i = 0; i < n; i++)
    r[i] = (r[i] + (a[i / 16] >> i % 16 & 1) * (Kem + 1) / 2) % Kem;
}

void flat_transform(uint16_t *restrict r, const uint16_t *zetas) {
  for (unsigned len = 128; len >= 2; len /= 2)
    for (unsigned i = 0; i < 128; i++) {
      unsigned j = i / len * 2 * len + i % len;
      uint16_t t = (uint32_t)zetas[128 / len + i / len] * r[j + len] % Kem;
      r[j + len] = (r[j] + Kem - t) % Kem;
      r[j] = (r[j] + t) % Kem;
    }
}

void shifted_transform(uint16_t *r, const uint16_t *zetas) {
  for (int level = 7; level >= 1; level--)
    for (int i = 0; i < 128; i++) {
      int len = 1 << level, j = (i >> level << (level + 1)) + (i & (len - 1));
      uint16_t t =
          (uint32_t)zetas[(128 >> level) + (i >> level)] * r[j + len] % Kem;
      r[j + len] = (r[j] + Kem - t) % Kem;
      r[j] = (r[j] + t) % Kem;
    }
}

static int16_t positive(int32_t x) {
  return (int16_t)((x % Falcon + Falcon) % Falcon);
}

void signed_transform(int16_t *restrict r, const int16_t *zetas) {
  for (int len = 256, k = 1; len >= 1; len /= 2)
    for (int start = 0; start < 512; start += 2 * len, k++)
      for (int j = start; j < start + len; j++) {
        int16_t u = r[j], t = positive(zetas[k] * r[j + len]);
        r[j] = positive(u + t);
        r[j + len] = positive(u - t);
      }
}

uint32_t corrected_dot(const uint32_t *r, const uint32_t *a, size_t n) {
  uint32_t sum = 0;
  for (size_t i = 0; i < n; i++) {
    sum += (uint64_t)r[i] * a[i] % Koala;
    if (sum >= Koala)
      sum -= Koala;
  }
  return sum;
}

void columns(uint32_t *r, const uint32_t *a, size_t n, size_t rows) {
  for (size_t i = 0; i < n; i++) {
    uint64_t sum = 0;
    for (size_t row = 0; row < rows; row++)
      sum = (sum + (uint64_t)a[row] * a[row * n + i] % Koala) % Koala;
    r[i] = sum;
  }
}

void evaluate(uint32_t *r, const uint32_t *a, size_t n, size_t terms) {
  for (size_t i = 0; i < n; i++) {
    uint64_t x = r[i] % Mersenne, y = 0;
    for (size_t k = 0; k < terms; k++)
      y = (y * x + a[k]) % Mersenne;
    r[i] = y;
  }
}

static uint32_t add(uint64_t x, uint64_t y) { return (x + y) % Koala; }
static uint32_t multiply(uint64_t x, uint64_t y) { return x * y % Koala; }

enum { Width = 8, Rounds = 6 };

void permute(uint32_t *state) {
  for (int round = 0; round < Rounds; round++) {
    uint32_t sum = 0;
    for (int k = 0; k < Width; k++) {
      uint32_t x = add(state[k], round * Width + k);
      state[k] = multiply(x, multiply(x, x));
      sum = add(sum, state[k]);
    }
    for (int k = 0; k < Width; k++)
      state[k] = add(state[k], sum);
  }
}

void hash_layer(uint32_t *r, const uint32_t *a, size_t n) {
  for (size_t i = 0; i < n; i++) {
    uint32_t state[Width];
    for (size_t k = 0; k < Width; k++)
      state[k] = a[i * Width + k];
    permute(state);
    r[i] = state[0];
  }
}

// Modulo x^5 - 2.
typedef struct {
  uint32_t c[5];
} quintic;

quintic times(const quintic *x, const quintic *y) {
  quintic z = {};
  for (int i = 0; i < 5; i++)
    for (int j = 0; j < 5; j++) {
      uint32_t term = multiply(x->c[i], y->c[j]);
      z.c[(i + j) % 5] =
          add(z.c[(i + j) % 5], i + j < 5 ? term : add(term, term));
    }
  return z;
}

void extension_products(quintic *r, const quintic *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = times(&r[i], &a[i]);
}

struct context {
  uint32_t *r;
  const uint32_t *a;
  uint32_t n;
};

// As far as C's types say, a store may change the length.
void through_context(const struct context *c) {
  for (size_t i = 0; i < c->n; i++)
    c->r[i] = multiply(c->r[i], c->a[i]);
}

[[clang::annotate("modfold.variable_time")]] void
eliminate(long long *r, const long long *a, size_t n, long long factor) {
  for (size_t i = 0; i < n; i++)
    r[i] = (r[i] - a[i] * factor % Contest + Contest) % Contest;
}

// Each total stays in memory, which the factors may share.
void matrix_product(uint32_t *r, const uint32_t *a, size_t n, size_t columns) {
  for (size_t j = 0; j < columns; j++)
    for (size_t k = 0; k < n; k++)
      r[j] = (r[j] + (uint64_t)a[k] * a[k * columns + j]) % Koala;
}

// LLVM carries a[i + 1] to the next iteration, which reads it as a[i].

void neighbours(uint32_t *r, const uint32_t *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = multiply(r[i], r[i + 1]);
}

void three_taps(uint32_t *r, const uint32_t *a, size_t n) {
  uint32_t older = 5, old = 7;
  for (size_t i = 0; i < n; i++) {
    uint32_t product = multiply(older, old), next = multiply(a[i], a[i]);
    r[i] = (product + next) % Koala;
    older = old;
    old = next;
  }
}

void bit_reversed(uint32_t *r, const uint32_t *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    r[__builtin_bitreverse8(i)] = multiply(a[i], a[i]);
}

// Conditions on data. What an iteration skips may lie on a guard page.

[[clang::annotate("modfold.variable_time")]] void
odd_ones(uint32_t *r, const uint32_t *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    if (a[i] & 1)
      r[i] = multiply(r[i], a[i]);
}

[[clang::annotate("modfold.variable_time")]] void
either_half(uint32_t *r, const uint32_t *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    if (a[i] < 1000)
      r[i] = (r[i] + a[i] * a[i]) % Kem;
    else
      r[n + i] = multiply(a[i], a[n + i]);
}

[[clang::annotate("modfold.variable_time")]] void
some_of_first(uint32_t *r, const uint32_t *a, size_t n, size_t valid) {
  for (size_t i = 0; i < n; i++) {
    uint32_t x = r[i];
    if ((i < valid) & (x >> 1))
      x = multiply(x, a[i]);
    r[i] = multiply(x, x);
  }
}

[[clang::annotate("modfold.variable_time")]] void
exchange_some(uint32_t *r, const uint32_t *a, size_t n) {
  for (size_t i = 0; i < n; i++) {
    uint32_t x = multiply(a[i], a[i]);
    if (a[i] & 1) {
      uint32_t old = r[i];
      r[i] = x;
      x = old;
    }
    r[n + i] = x;
  }
}

[[clang::annotate("modfold.variable_time")]] void
by_cases(uint32_t *r, const uint32_t *a, size_t n) {
  for (size_t i = 0; i < n; i++) {
    if (a[i] == 0)
      continue;
    if (a[i] == 1)
      r[i] = 7;
    else if (a[i] & 4 && r[i] > 9)
      r[i] = multiply(r[i], a[i]);
  }
}

[[clang::annotate("modfold.variable_time")]] void
by_switch(uint32_t *r, const uint32_t *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    switch (a[i] & 7) {
    case 0:
    case 5:
      r[i] = multiply(r[i], r[i]);
      break;
    case 1:
      break;
    default:
      r[i] = multiply(r[i], a[i]);
    }
}

[[clang::annotate("modfold.variable_time")]] uint32_t
sparse_dot(const uint32_t *r, const uint32_t *a, size_t n) {
  uint32_t sum = 0;
  for (size_t i = 0; i < n; i++)
    if (a[i] & 1)
      sum = (sum + (uint64_t)r[i] * a[i]) % Koala;
  return sum;
}

// If no iteration adds to it, the first value stays unreduced.
[[clang::annotate("modfold.variable_time")]] uint32_t
rare_dot(const uint32_t *r, const uint32_t *a, size_t n) {
  uint32_t sum = -1;
  for (size_t i = 0; i < n; i++)
    if (a[i] == 1u << 31)
      sum = (sum + (uint64_t)r[i] * a[i]) % 4294967291;
  return sum;
}

[[clang::annotate("modfold.variable_time")]] uint32_t
rare_sum_modulo(const uint32_t *r, const uint32_t *a, size_t n, size_t m) {
  uint32_t sum = -1;
  for (size_t i = 0; i < n; i++)
    if (a[i] == 1u << 31)
      sum = (sum + (uint64_t)r[i] * r[i]) % (uint32_t)m;
  return sum;
}

// A choice beside a running product, whose loop is unrolled.
uint32_t sum_and_power(uint32_t *r, const uint32_t *a, size_t n, size_t x) {
  uint32_t sum = 0, power = 1;
  for (size_t i = 0; i < n; i++) {
    uint32_t next = ((uint64_t)sum + a[i]) % Koala;
    sum = r[i] ? next : sum;
    power = multiply(power, x);
  }
  *r = sum % Koala;
  return power;
}

uint64_t sum_but_last(const uint32_t *r, const uint32_t *a, size_t n) {
  uint32_t sum = 0;
  uint64_t before = 0;
  for (size_t i = 0; i < n; i++) {
    uint32_t next = (sum + (uint64_t)r[i] * a[i]) % Koala;
    before = sum;
    sum = next;
  }
  return before;
}

[[clang::annotate("modfold.variable_time")]] uint32_t
subset_product(const uint32_t *r, const uint32_t *a, size_t n) {
  uint32_t product = 1;
  for (size_t i = 0; i < n; i++)
    if (a[i] % Koala < 1 << 25)
      product = multiply(product, r[i]);
  return product;
}

// Two transforms whose size is known only at run time.

void stepping_layers(uint32_t *r, const uint32_t *roots, size_t unused,
                     size_t levels) {
  for (size_t len = 2, n = (size_t)1 << levels; len <= n; len *= 2) {
    uint32_t root = *roots++;
    for (size_t i = 0; i < n; i += len) {
      uint32_t w = 1;
      for (size_t j = 0; j < len / 2; j++) {
        uint64_t u = r[i + j], v = (uint64_t)r[i + j + len / 2] * w % Koala;
        r[i + j] = (u + v) % Koala;
        r[i + j + len / 2] = (u + Koala - v) % Koala;
        w = (uint64_t)w * root % Koala;
      }
    }
  }
}

void striding_layers(uint32_t *r, const uint32_t *powers, size_t unused,
                     size_t levels) {
  size_t n = (size_t)1 << levels;
  for (size_t half = 1, stride = n / 2; half < n; half *= 2, stride /= 2)
    for (size_t i = 0; i < n; i += 2 * half)
      for (size_t j = 0; j < half; j++) {
        uint64_t u = r[i + j];
        uint64_t v = (uint64_t)r[i + j + half] * powers[j * stride] % Koala;
        r[i + j] = (u + v) % Koala;
        r[i + j + half] = (u + Koala - v) % Koala;
      }
}

// Residues that lie around zero, as lattice schemes keep them.

static int16_t centred(int32_t x) {
  int rest = x % Falcon;
  if (rest < 0)
    rest += Falcon;
  return rest > Falcon / 2 ? rest - Falcon : rest;
}

int16_t centred_dot(const int16_t *r, const int16_t *a, size_t n) {
  int16_t sum = 0;
  for (size_t i = 0; i < n; i++)
    sum = centred(sum + r[i] * a[i]);
  return sum;
}

void centred_products(int16_t *r, const int16_t *a, size_t n) {
  for (size_t i = 0; i < n; i++) {
    int x = r[i] * a[i] % Kem;
    if (x > Kem / 2)
      x -= Kem;
    if (x < -Kem / 2)
      x += Kem;
    r[i] = x;
  }
}

// LLVM tests these counters by their bits.
void int_layers(uint32_t *r, const uint32_t *a, size_t unused, int last) {
  for (int half = 1; half <= last; half *= 2)
    for (int i = 0; i < 2048; i += 2 * half)
      for (int j = i; j < i + half; j++) {
        uint64_t u = r[j], v = (uint64_t)r[j + half] * r[j + half] % Koala;
        r[j] = (u + v) % Koala;
        r[j + half] = (u + Koala - v) % Koala;
      }
}

void rows_from_zero(uint32_t *r, const uint32_t *a, size_t unused, int rows) {
  for (int i = 0; i < rows; i++) {
    r[i] = 0;
    for (int j = 0; j < 64; j++)
      r[i] = (r[i] + (uint64_t)a[64 + 64 * i + j] * a[j] % Koala) % Koala;
  }
}

[[clang::annotate("modfold.variable_time")]]
void knapsack(long long *r, const long long *a, long n, long weight) {
  long long ways = *a & INT32_MAX;
  for (long j = n - 1; j >= weight; j--)
    r[j] = (r[j] + r[j - weight] * ways) % Contest;
}

// A modulus of a whole word. A difference of the caller's words may wrap.

typedef unsigned __int128 wide;
static constexpr uint64_t Goldilocks = 0xffffffff00000001;

void long_fold(uint64_t *r, const uint64_t *a, size_t n) {
  uint64_t x = *a;
  for (size_t i = 0; i < n; i++) {
    uint64_t step = ((wide)r[n + i] + Goldilocks - r[i]) % Goldilocks;
    r[i] = ((wide)x * step + r[i]) % Goldilocks;
  }
}

void long_cyclic(uint64_t *r, const uint64_t *a, size_t n, size_t shift) {
  uint64_t x = a[n];
  for (size_t j = 0; j < n; j++)
    r[(shift + j) % n] = (r[(shift + j) % n] + (wide)x * a[j]) % Goldilocks;
}

static void mix(uint64_t state[12]) {
  uint64_t mixed[12] = {};
  for (int i = 0; i < 12; i++)
    for (int j = 0; j < 12; j++)
      mixed[i] = (mixed[i] + (wide)state[j] * ((i + 5 * j) % 12)) % Goldilocks;
  for (int i = 0; i < 12; i++)
    state[i] = (wide)mixed[i] * mixed[i] % Goldilocks;
}

void long_hashes(uint64_t *r, const uint64_t *a, size_t n, int rounds) {
  for (size_t i = 0; i < n; i++) {
    uint64_t state[12] = {a[2 * i], a[2 * i + 1], 7};
    for (int round = 0; round < rounds; round++)
      mix(state);
    r[i] = state[0];
  }
}

// Contest code, on the caller's ints.

void signed_twiddles(int *r, const int *a, size_t n) {
  int w = 1, step = (*a & INT32_MAX) % Contest;
  for (size_t i = 0; i < n; i++) {
    r[i] = 1LL * r[i] * w % Contest;
    w = 1LL * w * step % Contest;
  }
}

[[clang::annotate("modfold.variable_time")]] void
eliminate_ints(int *r, const int *a, size_t n, long long factor) {
  for (size_t i = 0; i < n; i++)
    r[i] = ((long long)r[i] - a[i] * factor % Contest + Contest) % Contest;
}

[[clang::annotate("modfold.variable_time")]] void
scale_words(uint64_t *r, const uint64_t *a, size_t n) {
  uint64_t factor = a[0] * a[1] % Contest;
  for (size_t i = 0; i < n; i++)
    r[i] = r[i] * factor % Contest;
}

// Three words travel as one of 64 bits and one of 32.
typedef struct {
  uint32_t c[3];
} cubic;

static cubic twist(cubic x) {
  return (cubic){{multiply(x.c[1], x.c[2]), multiply(x.c[0], x.c[2]),
                  multiply(x.c[0], x.c[1])}};
}

void cubic_twists(cubic *r, const uint32_t *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = twist(r[i]);
}
