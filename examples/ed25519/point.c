// The formulas are those of Hisil, Wong, Carter and Dawson (2008).
#include "point.h"

static constexpr fe D =
    0x52036cee2b6ffe738cc740797779e89800700a4d4141d8ab75eb4dca135978a3uwb;
static constexpr fe SQRT_MINUS_1 =
    0x2b8324804fc1df0b2b4d00993dfbd7a72f431806ad2fe478c4ee1b274a0ea0b0uwb;
static constexpr point NEUTRAL = {.y = 1, .z = 1};

// A point that is ready to be added: y + x, y - x and 2 d t, over some z.
typedef struct {
  fe sum, difference, product;
} addend;

static inline addend addend_of(point p) {
  return (addend){add(p.y, p.x), sub(p.y, p.x), mul(p.t, add(D, D))};
}

static inline addend negated_if(bool negative, addend q) {
  fe opposite = sub(0, q.product);
  return (addend){negative ? q.difference : q.sum,
                  negative ? q.sum : q.difference,
                  negative ? opposite : q.product};
}

[[gnu::always_inline]] static inline point from_parts(fe e, fe f, fe g, fe h) {
  return (point){mul(e, f), mul(g, h), mul(f, g), mul(e, h)};
}

// zz is the product of the two points' z.
[[gnu::always_inline]] static inline point plus(point p, addend q, fe zz) {
  fe a = mul(sub(p.y, p.x), q.difference), b = mul(add(p.y, p.x), q.sum);
  fe c = mul(p.t, q.product), d = add(zz, zz);
  return from_parts(sub(b, a), sub(d, c), add(d, c), add(b, a));
}

[[gnu::always_inline]] static inline point twice(point p) {
  fe xx = sqr(p.x), yy = sqr(p.y), zz = sqr(p.z);
  fe h = add(xx, yy), g = sub(xx, yy);
  return from_parts(sub(h, sqr(add(p.x, p.y))), add(add(zz, zz), g), g, h);
}

static point times_16(point p) {
  for (int i = 0; i < 3; i++) {
    // Only an addition reads t.
    point q = twice(p);
    p = (point){q.x, q.y, q.z};
  }
  return twice(p);
}

static point normalised(point p) {
  fe inverse = power(p.z, P - 2), x = mul(p.x, inverse), y = mul(p.y, inverse);
  return (point){x, y, 1, mul(x, y)};
}

void point_encode(uint8_t bytes[32], const point *p) {
  point q = normalised(*p);
  store(bytes, (u256)q.x << 255 | q.y);
}

[[clang::annotate("modfold.variable_time")]]
bool point_decode(point *p, const uint8_t bytes[32]) {
  fe y = load(bytes);
  bool is_odd = bytes[31] >> 7;
  if (y >= P)
    return false;
  fe u = sub(sqr(y), 1), v = add(mul(D, sqr(y)), 1);
  fe x = mul(u, power(mul(u, v), (P - 5) / 8));
  if (mul(v, sqr(x)) != u)
    x = mul(x, SQRT_MINUS_1);
  if (mul(v, sqr(x)) != u || (x == 0 && is_odd))
    return false;
  if ((x & 1) != is_odd)
    x = sub(0, x);
  *p = (point){x, y, 1, mul(x, y)};
  return true;
}

// base[i][j] is (j + 1) 256^i B, with z = 1.
static addend base[32][8];

[[gnu::constructor]] static void tabulate_base(void) {
  uint8_t four_fifths[32];
  store(four_fifths, mul(4, power(5, P - 2)));
  point row;
  point_decode(&row, four_fifths);
  for (int i = 0; i < 32; i++) {
    point multiple = NEUTRAL;
    for (int j = 0; j < 8; j++) {
      multiple =
          normalised(plus(multiple, addend_of(row), mul(multiple.z, row.z)));
      base[i][j] = addend_of(multiple);
    }
    row = times_16(times_16(row));
  }
}

// Writes s in base 16, with digits from -8 to 8.
static void recode(int8_t digits[64], u256 s) {
  uint8_t bytes[32];
  store(bytes, s);
  for (int i = 0, carry = 0; i < 64; i++) {
    int digit = (bytes[i / 2] >> i % 2 * 4 & 15) + carry;
    carry = i < 63 ? (digit + 8) >> 4 : 0;
    digits[i] = (int8_t)(digit - 16 * carry);
  }
}

static inline unsigned magnitude(int digit) {
  return (digit ^ digit >> 7) - (digit >> 7);
}

// Reads the whole row, so that the digit stays secret.
static inline addend look_up(const addend row[8], int digit) {
  addend q = {1, 1, 0};
  for (unsigned j = 0; j < 8; j++) {
    addend entry = row[j];
    bool hit = j + 1 == magnitude(digit);
    q = (addend){hit ? entry.sum : q.sum, hit ? entry.difference : q.difference,
                 hit ? entry.product : q.product};
  }
  return negated_if(digit < 0, q);
}

void point_multiply_base(point *out, u256 s) {
  int8_t digits[64];
  recode(digits, s);
  point p = NEUTRAL;
  for (int odd = 1; odd >= 0; odd--) {
    for (int i = 0; i < 32; i++)
      p = plus(p, look_up(base[i], digits[2 * i + odd]), p.z);
    if (odd)
      p = times_16(p);
  }
  *out = p;
}

// Verification has no secrets.
[[clang::annotate("modfold.variable_time")]]
void point_combine(point *out, u256 s, u256 k, const point *a) {
  addend multiples[8];
  fe z[8];
  point p = NEUTRAL;
  for (int j = 0; j < 8; j++) {
    p = plus(p, addend_of(*a), mul(p.z, a->z));
    multiples[j] = addend_of(p);
    z[j] = p.z;
  }

  int8_t of_s[64], of_k[64];
  recode(of_s, s);
  recode(of_k, k);
  p = NEUTRAL;
  for (int i = 63; i >= 0; i--) {
    p = times_16(p);
    unsigned j = magnitude(of_s[i]) - 1;
    if (of_s[i])
      p = plus(p, negated_if(of_s[i] < 0, base[0][j]), p.z);
    j = magnitude(of_k[i]) - 1;
    if (of_k[i])
      p = plus(p, negated_if(of_k[i] > 0, multiples[j]), mul(p.z, z[j]));
  }
  *out = p;
}
