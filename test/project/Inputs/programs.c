// One small program of each kind, chosen by -DPROGRAM=N.
// Some targets have only one of the two kinds of wide type.
#ifdef __SIZEOF_INT128__
typedef unsigned __int128 u128;
#else
typedef unsigned _BitInt(128) u128;
#endif
#if PROGRAM > 0
typedef unsigned _BitInt(256) u256;
typedef unsigned _BitInt(768) u768;
#endif

#if PROGRAM == 0
void smaller(u128 *r, const u128 *a, const u128 *b) {
  u128 x = *a, y = *b;
  *r = x < y ? x + 1 : y;
}
#elif PROGRAM == 1
static constexpr u128 P = ((u128)1 << 127) - 25;

void square(u128 *r, const u128 *a, const u128 *b) { *r = (u256)*a * *b % P; }

void invert(u128 *r, const u128 *a) {
  u128 x = *a, power = 1;
  for (u128 e = P - 2; e; e >>= 1, x = (u256)x * x % P)
    if (e & 1)
      power = (u256)power * x % P;
  *r = power;
}
#else
void divide(u128 *r, const u128 *a, const u128 *m) {
  u128 x = *a, modulus = *m;
  for (int i = 0; i < 100; i++)
    x = (u256)x * x % modulus;
  *r = x + *a / modulus;
}

void reduce(u768 *x, const u768 *m) { *x = *x % *m >> (*m & 511); }
#endif
