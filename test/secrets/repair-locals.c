// Marks on local variables, a table of long entries, a result of two words,
// and one tail that two secret exits share.
//
// RUN: %check timing %s --verdict

#include <modfold.h>
#include <stdint.h>
#include <string.h>

static uint8_t through_locals(const uint8_t *key, const uint8_t *in) {
  static const uint8_t squares[8] = {0, 1, 4, 9, 16, 25, 36, 49};
  MODFOLD_SECRET unsigned sum = key[0];
  MODFOLD_SECRET const uint8_t *next = key + 1;
  MODFOLD_PUBLIC unsigned i, count = in[0] & 7;
  for (i = 0; i < count; i++)
    if (next[i] & 1)
      sum += squares[sum & 7];
  return sum;
}

struct page {
  uint8_t bytes[600];
};
static void copy_page(uint8_t *out, const uint8_t *key, const uint8_t *in) {
  struct page pages[4];
  memcpy(pages, in, sizeof pages);
  memcpy(out, &pages[key[0] & 3], sizeof(struct page));
}

struct pair {
  uint64_t low, high;
};
[[gnu::noinline]] static struct pair rising(uint64_t x) {
  return (struct pair){x + 1, x * 3};
}
[[gnu::noinline]] static struct pair falling(uint64_t x) {
  return (struct pair){x * 5, x - 1};
}
struct pair either(MODFOLD_SECRET uint64_t x) {
  return x & 1 ? rising(x) : falling(x);
}

static void find(uint8_t *out, const uint8_t *key, const uint8_t *in) {
  for (int i = 0; i < 16; i++) {
    if (key[i] > 200 || (key[i + 16] & 3) == 1) {
      *out = in[i];
      return;
    }
  }
}

void run(MODFOLD_SECRET uint8_t *out, MODFOLD_SECRET const uint8_t *key,
         MODFOLD_PUBLIC const uint8_t *in) {
  struct pair both = either(key[0]);
  out[0] = through_locals(key, in);
  out[1] = both.low + 7 * both.high;
  find(out + 2, key, in);
  copy_page(out + 8, key, in);
}
