// A peer computes a program's result with an established library. Only run() is
// timed, so that a library is not charged for converting to its own types.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Sets the library up and parses the input.
void prepare(const uint8_t *in, size_t in_size);

void run(uint8_t *out, const uint8_t *in);

// Optional: writes the result that run() left in the library's own objects.
void collect(uint8_t *out);

#ifdef __cplusplus
}
#endif
