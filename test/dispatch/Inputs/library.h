#include <stdint.h>

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P =
    21888242871839275222246405745257275088548364400416034343698204186575808495617uwb;

typedef struct {
  fe re, im;
} Pair;

// In field.c.
void fill_powers(fe base);
fe evaluate(const uint8_t coefficients[16]);
Pair square(Pair z);
double drift(fe *x, double a, double b, double c);
int chosen_tier(void);
void force_tier(int tier);

// In chain.c.
fe chain(fe x, int steps);
void *address_of_square(void);
