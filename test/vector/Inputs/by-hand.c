// The same source is compiled three times, with the portable, ADX and AVX-512
// IFMA kernels. ModFold passes each `target` attribute on to the helpers.
#include "../../../include/modfold.h"
#include <stdint.h>

static void ladder(uint8_t *out, MODFOLD_SECRET const uint8_t *in);
#define run ladder
#include "../../../examples/x25519.c" // NOLINT(bugprone-suspicious-include)
#undef run

void run_portable(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  ladder(out, in);
}

[[gnu::target("adx,bmi2")]]
void run_adx(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  ladder(out, in);
}

[[gnu::target("adx,bmi2,avx512ifma,avx512vl")]]
void run_ifma(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  ladder(out, in);
}

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  if (!__builtin_cpu_supports("adx") || !__builtin_cpu_supports("bmi2"))
    run_portable(out, in);
  else if (__builtin_cpu_supports("avx512ifma") &&
           __builtin_cpu_supports("avx512vl"))
    run_ifma(out, in);
  else
    run_adx(out, in);
}
