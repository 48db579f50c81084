// Calls the function of bench/crates that FUNCTION names.
#include "peer.h"

void FUNCTION(uint8_t *out, const uint8_t *in, size_t in_size);

static size_t size;

void prepare(const uint8_t *, size_t in_size) { size = in_size; }

void run(uint8_t *out, const uint8_t *in) { FUNCTION(out, in, size); }
