// Gives each input to run(), and ends with the tier that was chosen.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

extern const size_t in_size, out_size;
extern uint8_t modfold_running_tier;
void run(uint8_t *out, const uint8_t *in);

int main(void) {
  uint8_t *in = malloc(in_size), *out = malloc(out_size);
  while (fread(in, in_size, 1, stdin)) {
    run(out, in);
    fwrite(out, out_size, 1, stdout);
  }
  putchar(modfold_running_tier);
  free(in);
  free(out);
}
