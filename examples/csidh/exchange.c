// Alice and Bob agree on a secret. Link with csidh.c.
#include "csidh.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static csidh_private random_key(void) {
  enum { CHOICES = 2 * CSIDH_MAX_EXPONENT + 1 };
  csidh_private key;
  for (int i = 0; i < CSIDH_PRIMES;) {
    uint8_t byte;
    if (getentropy(&byte, 1)) {
      perror("getentropy");
      exit(1);
    }
    if (byte < 256 / CHOICES * CHOICES)
      key.exponents[i++] = byte % CHOICES - CSIDH_MAX_EXPONENT;
  }
  return key;
}

static csidh_curve act(const char *label, csidh_curve from,
                       const csidh_private *key) {
  if (!csidh_validate(&from)) {
    fputs("the curve is not supersingular\n", stderr);
    exit(1);
  }
  csidh_curve to;
  csidh_act(&to, &from, key);
  printf("%-19s ", label);
  for (int i = CSIDH_BYTES - 1; i >= 0; i--)
    printf("%02x", to.bytes[i]);
  putchar('\n');
  return to;
}

int main(void) {
  csidh_private alice = random_key(), bob = random_key();
  csidh_curve start = {};
  csidh_curve from_alice = act("Alice's public key:", start, &alice);
  csidh_curve from_bob = act("Bob's public key:", start, &bob);
  csidh_curve hers = act("Alice's secret:", from_bob, &alice);
  csidh_curve his = act("Bob's secret:", from_alice, &bob);
  bool agree = memcmp(&hers, &his, sizeof his) == 0;
  puts(agree ? "They agree." : "They differ.");
  return !agree;
}
