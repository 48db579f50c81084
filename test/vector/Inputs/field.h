#ifndef MODULUS
#define MODULUS (((wide)1 << 255) - 19)
#endif

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;

static constexpr fe P = MODULUS;

static fe add(fe a, fe b) { return ((wide)a + b) % P; }
static fe sub(fe a, fe b) { return ((wide)a + P - b) % P; }
static fe mul(fe a, fe b) { return (wide)a * b % P; }

static void swap(unsigned bit, fe *a, fe *b) {
  fe difference = -(fe)bit & (*a ^ *b);
  *a ^= difference;
  *b ^= difference;
}
