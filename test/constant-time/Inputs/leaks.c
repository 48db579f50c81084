// Functions that the check must reject, whatever compiles them.
#include <stdint.h>

static volatile uint64_t table[256];

void branch(uint64_t *out, const uint64_t *in) {
  if (in[0] & 1)
    table[0] = 1;
  *out = in[1];
}

void address(uint64_t *out, const uint64_t *in) { *out = table[in[0] & 255]; }

[[gnu::noinline]] static uint64_t ratio(const uint64_t *in) {
  return in[0] / (in[1] | 1);
}

void instruction(uint64_t *out, const uint64_t *in) { *out = ratio(in) + 1; }

// NOLINTNEXTLINE(bugprone-reserved-identifier)
unsigned __int128 __umodti3(unsigned __int128, unsigned __int128);

void library(uint64_t *out, const uint64_t *in) {
  *out = __umodti3(table[0], 7) + in[0];
}

void vacuous(uint64_t *out, const uint64_t *) { *out = 1; }

void sound(uint64_t *out, const uint64_t *in) { *out = in[0] * in[1]; }
