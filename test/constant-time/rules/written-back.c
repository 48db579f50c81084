// A store of what the memory holds already counts as a write on its path.
//
// RUN: %modfold -std=c23 -O0 %s -o %t.0
// RUN: valgrind -q --error-exitcode=1 %t.0
// RUN: %modfold -std=c23 -O2 %s -o %t.2
// RUN: valgrind -q --error-exitcode=1 %t.2

#include <stddef.h>
#include <stdint.h>
#include <valgrind/memcheck.h>

enum { P = 998244353, Count = 43 };
typedef struct {
  uint32_t re, im;
} pair;

[[gnu::noinline]] void words(uint32_t *r, uint32_t *a, size_t n) {
  for (size_t i = 0; i < n; i++) {
    uint32_t x = (uint64_t)a[i] * a[i] % P, y = r[i];
    if (x > 100) {
      r[i] = x;
      a[i] = y;
    } else {
      r[i] = y;
      a[i] = x;
    }
  }
}

[[gnu::noinline]] void pairs(pair *r, const uint32_t *a) {
  pair old = *r, new = {(uint64_t)a[0] * old.re % P, old.im + 1};
  if (new.re & 1)
    *r = new;
  else
    *r = old;
}

typedef struct {
  uint32_t value;
  const char *name;
  double weight;
} entry;

[[gnu::noinline]] void entries(entry *r, const uint32_t *a) {
  entry old = *r,
        new = {(uint64_t)a[0] * old.value % P, old.name + 1, -old.weight};
  if (new.value & 1)
    *r = new;
  else
    *r = old;
}

int main(void) {
  static entry both[] = {{3, "ab", 1}, {4, "ab", 1}};
  static uint32_t r[Count], a[Count];
  static pair odd = {3, 7}, even = {4, 7};
  volatile size_t n = Count;
  for (size_t i = 0; i < n; i++)
    r[i] = 1000 + i, a[i] = i;
  VALGRIND_MAKE_MEM_UNDEFINED(a, sizeof a);
  words(r, a, n);
  pairs(&odd, a + 3);
  pairs(&even, a + 3);
  entries(both, a + 3);
  entries(both + 1, a + 3);
  VALGRIND_MAKE_MEM_DEFINED(both, sizeof both);
  VALGRIND_MAKE_MEM_DEFINED(r, sizeof r);
  VALGRIND_MAKE_MEM_DEFINED(a, sizeof a);
  VALGRIND_MAKE_MEM_DEFINED(&odd, sizeof odd);
  VALGRIND_MAKE_MEM_DEFINED(&even, sizeof even);
  int wrong = odd.re != 27 || odd.im != 8 || even.re != 4 || even.im != 7;
  wrong |= both[0].value != 27 || *both[0].name != 'b' || both[0].weight != -1;
  wrong |= both[1].value != 4 || *both[1].name != 'a' || both[1].weight != 1;
  for (size_t i = 0; i < n; i++)
    wrong |= r[i] != (i > 10 ? i * i : 1000 + i) ||
             a[i] != (i > 10 ? 1000 + i : i * i);
  return wrong;
}
