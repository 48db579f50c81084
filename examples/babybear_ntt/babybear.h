// The BabyBear field, and a transform of each column of the caller's matrix.
#pragma once
#include "../../include/modfold.h"
#include <stddef.h>
#include <stdint.h>

static constexpr uint32_t P = 15u << 27 | 1;

static inline uint32_t add(uint32_t a, uint32_t b) { return (a + b) % P; }
static inline uint32_t sub(uint32_t a, uint32_t b) { return (a + P - b) % P; }
static inline uint32_t mul(uint32_t a, uint32_t b) {
  return (uint64_t)a * b % P;
}

// Takes its rows in bit-reversed order.
void ntt_columns(MODFOLD_SECRET uint32_t *matrix, size_t rows, size_t columns);
