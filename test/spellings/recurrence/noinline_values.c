// Helpers that are not inlined, on values (byval and sret).
// RUN: %check(POWER_OF_THREE DENSE95)
#include "field.h"

[[gnu::noinline]] static fe add(fe a, fe b) { return ((wide)a + b) % P; }
[[gnu::noinline]] static fe sub(fe a, fe b) { return ((wide)a + P - b) % P; }
[[gnu::noinline]] static fe mul(fe a, fe b) { return (wide)a * b % P; }

#include "loop.h"
