// SHA-512 (FIPS 180-4).
#pragma once

#include "../../include/modfold.h"
#include <stddef.h>
#include <stdint.h>

typedef struct {
  MODFOLD_SECRET const uint8_t *bytes;
  MODFOLD_PUBLIC size_t size;
} span;

// Hashes the parts, one after another.
void sha512(uint8_t hash[64], const span *parts, size_t count);
