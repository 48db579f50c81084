// Division by a constant is a product at -O2 and a divide instruction at -Oz.
// With repairs off, the first is accepted and the second is caught.
//
// RUN: %check timing %s --levels Oz --verdict
// RUN: %check caught %s --targets host,cortex-m4 --levels Oz
// RUN: %check timing %s --targets host,cortex-m4 --levels O2 --unrepaired --verdict

#include <modfold.h>
#include <stdint.h>

void run(MODFOLD_SECRET uint32_t *out, MODFOLD_SECRET const uint32_t *key) {
  *out = *key / 3329;
}
