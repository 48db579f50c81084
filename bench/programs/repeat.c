// Calls a program's run() on its standard input, as often as the argument says.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

void run(uint8_t *out, const uint8_t *in);

int main(int argc, char **argv) {
  static uint8_t in[1 << 16], out[1 << 16];
  if (argc != 2 || !fread(in, 1, sizeof in, stdin))
    return 1;
  for (long left = strtol(argv[1], nullptr, 10); left > 0; left--)
    run(out, in);
}
