// Each spelling in docs/writing-code.md, between two products that it must not
// force to be fully reduced. So each function has just one exit.
//
// RUN: %count %s --by-function --compiler %modfold | FileCheck %s --match-full-lines

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(800) wide;
typedef _BitInt(258) with_sign;
static constexpr fe P = ((wide)1 << 255) - 19;
static constexpr fe FULL = ((wide)1 << 256) - 189;

// The result is the square of r, which the statements compute from a and b.
#define MODULO(M, name, ...)                                                   \
  void name(fe *out, const fe *in, bool c, unsigned index) {                   \
    fe a = (wide)in[0] * in[1] % M, b = (wide)in[2] * in[3] % M, r;            \
    [[maybe_unused]] fe m = -(fe)c;                                            \
    __VA_ARGS__;                                                               \
    *out = (wide)r * r % M;                                                    \
  }
#define SPELLING(...) MODULO(P, __VA_ARGS__)

SPELLING(remainder_, r = (a + b) % P)
SPELLING(from_quotient, wide x = (wide)a * b; r = x - x / P * P)
SPELLING(twice_signed, with_sign p = P; r = (((with_sign)a - b) % p + p) % p)
SPELLING(signed_corrected, with_sign x = ((with_sign)a - b) % (with_sign)P;
         r = x < 0 ? x + P : x)
SPELLING(sum_choice, fe s = a + b; r = s >= P ? s - P : s)
SPELLING(sum_if, r = a + b; if (r >= P) r -= P)
SPELLING(sum_mask, fe s = a + b; r = s - (P & -(fe)(s >= P)))
SPELLING(sum_sign_bit, fe d = a + b - P; r = d + (P & -(d >> 255)))
SPELLING(difference_choice, r = a >= b ? a - b : a + (P - b))
MODULO(FULL, sum_wrapping, fe s = a + b; r = s < a || s >= FULL ? s - FULL : s)
MODULO(FULL, sum_builtin, fe s;
       r = __builtin_add_overflow(a, b, &s) || s >= FULL ? s - FULL : s)
SPELLING(negation, r = (P - a) % P)
SPELLING(negation_choice, r = a ? P - a : 0)
SPELLING(half_choice, r = a & 1 ? (a + P) / 2 : a / 2)
SPELLING(half_mask, r = (a + (P & -(a & 1))) >> 1)
SPELLING(choice, r = c ? a : b)
SPELLING(choice_masks, r = (a & m) | (b & ~m))
SPELLING(choice_bit, r = c * a + (1 - c) * b)
SPELLING(choice_xor, r = a ^ ((a ^ b) & m))
SPELLING(swap, fe d = m & (a ^ b); a ^= d; b ^= d; r = (a + P - b) % P)
SPELLING(lookup, fe table[4] = {1, a, b, 7}; r = 0;
         for (unsigned i = 0; i < 4; i++) r |= table[i] & -(fe)(i == index))
SPELLING(checked_below, fe x = in[4]; if (x >= P - 5) return;
         r = x >= a ? x - a : x + (P - a))
SPELLING(assumed_short, fe x = in[4]; __builtin_assume(x >> 200 == 0);
         r = x >= a ? x - a : x + (P - a))
SPELLING(two_products, r = ((wide)a * b + (wide)in[4] * in[5]) % P)
SPELLING(three_factors, r = (wide)a * b * in[4] % P)
SPELLING(products_in_a_loop, r = a; for (unsigned i = 0; i < index; i++) r =
                                        (r + (wide)b * in[i]) % P)
SPELLING(wide_total, wide total = a;
         for (unsigned i = 0; i < 100; i++) total += (wide)b * in[i];
         r = total % P)
SPELLING(power, r = 1; for (int i = 16; i >= 0; i--) {
  r = (wide)r * r % P;
  if (65537 >> i & 1)
    r = (wide)r * a % P;
})

// CHECK: remainder_: crandall, products 3, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: from_quotient: crandall, products 4, reductions 4, other sums 0, exits 1, divisions 0
// CHECK: twice_signed: crandall, products 3, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: signed_corrected: crandall, products 3, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: sum_choice: crandall, products 3, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: sum_if: crandall, products 3, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: sum_mask: crandall, products 3, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: sum_sign_bit: crandall, products 3, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: difference_choice: crandall, products 3, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: sum_wrapping: crandall, products 3, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: sum_builtin: crandall, products 3, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: negation: crandall, products 2, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: negation_choice: crandall, products 2, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: half_choice: crandall, products 2, reductions 2, other sums 1, exits 1, divisions 0
// CHECK: half_mask: crandall, products 2, reductions 2, other sums 1, exits 1, divisions 0
// CHECK: choice: crandall, products 3, reductions 3, other sums 0, exits 1, divisions 0
// CHECK: choice_masks: crandall, products 3, reductions 3, other sums 0, exits 1, divisions 0
// CHECK: choice_bit: crandall, products 3, reductions 3, other sums 0, exits 1, divisions 0
// CHECK: choice_xor: crandall, products 3, reductions 3, other sums 0, exits 1, divisions 0
// CHECK: swap: crandall, products 3, reductions 3, other sums 1, exits 1, divisions 0
// CHECK: lookup: crandall, products 3, reductions 3, other sums 0, exits 1, divisions 0
// CHECK: checked_below: crandall, products 2, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: assumed_short: crandall, products 2, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: two_products: crandall, products 5, reductions 4, other sums 0, exits 1, divisions 0
// CHECK: three_factors: crandall, products 5, reductions 5, other sums 0, exits 1, divisions 0
// CHECK: products_in_a_loop: crandall, products 4, reductions 4, other sums 1, exits 1, divisions 0
// CHECK: wide_total: crandall, products 4, reductions 4, other sums 1, exits 1, divisions 0
// CHECK: power: crandall, products 4, reductions 4, other sums 0, exits 1, divisions 0
