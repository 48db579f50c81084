// The plain spelling of the field operations.
#pragma once

#include "field.h"

static inline fe add(fe a, fe b) { return ((wide)a + b) % P; }
static inline fe sub(fe a, fe b) { return ((wide)a + P - b) % P; }
static inline fe mul(fe a, fe b) { return (wide)a * b % P; }
