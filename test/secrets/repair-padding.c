// The padding checks of RSA and of CBC mode, with their natural early exits.
//
// RUN: %check timing %s --verdict
// RUN: %check timing %s --targets aarch64,cortex-m4,riscv64 --levels O2

#include <modfold.h>
#include <stddef.h>
#include <stdint.h>

static int unpad_rsa(uint8_t *to, const uint8_t block[32]) {
  if (block[0] > 2 || block[1] == 7)
    return -1;
  size_t i = 2;
  while (i < 32 && block[i] != 0)
    i++;
  if (i == 32 || i < 4)
    return -2;
  for (size_t j = 0; j < 32; j++)
    if (j > i)
      to[j] = block[j];
  return (int)(31 - i);
}

static int unpad_cbc(const uint8_t *block, size_t size) {
  uint8_t count = block[size - 1];
  if (count == 0 || count > size)
    return -1;
  for (size_t i = 0; i < size; i++)
    if (i >= size - count && block[i] != count)
      return -1;
  return (int)(size - count);
}

static int order(const uint8_t *a, const uint8_t *b, size_t n) {
  for (; n--; a++, b++)
    if (*a != *b)
      return a[0] < b[0] ? -b[0] - 1 : a[0];
  return 0;
}

static int find(const uint8_t *rows, uint8_t wanted, unsigned *visits) {
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 6; j++) {
      ++*visits;
      switch (rows[6 * i + j] ^ wanted) {
      case 0:
        return 10 * i + j;
      case 1:
        continue;
      case 2:
        goto missing;
      default:
        *visits += 100;
      }
    }
missing:
  return -1;
}

void run(MODFOLD_SECRET uint8_t *out, MODFOLD_SECRET const uint8_t *key,
         MODFOLD_PUBLIC const uint8_t *in) {
  for (int i = 0; i < 8; i++, key += 64, in += 64, out += 64) {
    unsigned visits = 0;
    int results[] = {unpad_rsa(out, key), unpad_cbc(key, 1 + (in[0] & 15)),
                     order(key, in, in[1] & 31), find(key, key[40], &visits),
                     0};
    results[4] = (int)visits;
    __builtin_memcpy(out + 32, results, sizeof results);
  }
}
