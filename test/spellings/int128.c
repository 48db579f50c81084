// The recurrence on machine words, with products in __int128.
// RUN: %check(GOLDILOCKS DENSE64)
#include "recurrence/field.h"

typedef unsigned __int128 u128;

static constexpr uint64_t Q = P;

static uint64_t add(uint64_t a, uint64_t b) { return ((u128)a + b) % Q; }
static uint64_t sub(uint64_t a, uint64_t b) { return ((u128)a + Q - b) % Q; }
static uint64_t mul(uint64_t a, uint64_t b) { return (u128)a * b % Q; }

#include "recurrence/loop.h"
