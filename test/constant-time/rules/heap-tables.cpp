// An allocation of constant size is scanned like an array. An arm may use it
// only while it is surely there, which Valgrind checks too.
//
// DEFINE: %{run} = -std=c++20 %s -lstdc++ -Wl,--wrap=calloc \
// DEFINE:   -Wl,--defsym=_ZnamR5Arena=from_arena -o %t \
// DEFINE:   && valgrind -q --error-exitcode=1 %t
// RUN: %modfold -O0 %{run}
// RUN: %modfold -O2 %{run}

#include <cassert>
#include <csetjmp>
#include <cstdlib>
#include <valgrind/memcheck.h>
#include <vector>

using fe = unsigned _BitInt(128);
using wide = unsigned _BitInt(256);
constexpr fe P = (wide(1) << 127) - 1;
static fe mul(fe a, fe b) { return wide(a) * b % P; }

[[gnu::noinline]] static fe times(fe x, const fe *t, unsigned digit) {
  return digit ? mul(x, t[digit - 1]) : x;
}
fe window(fe x, unsigned key) {
  fe *t = (fe *)malloc(15 * sizeof(fe));
  if (!t)
    return 0;
  for (int i = 0; i < 15; i++)
    t[i] = mul(x, i + 1);
  x = times(x, t, key);
  free(t);
  return x;
}

fe buckets(fe x, unsigned key) {
  fe *t = new fe[16](), sum = 0;
  if (key & 1)
    t[key] = mul(x, x);
  for (int i = 0; i < 16; i++)
    sum = (wide(sum) + mul(t[i], i)) % P;
  delete[] t;
  return sum;
}

fe vector(fe x, unsigned key) {
  std::vector<fe> t(16);
  for (size_t i = 0; i < t.size(); i++)
    t[i] = mul(x, i);
  return mul(x, t[key]);
}

// No arm below is taken, and none may run.

static fe *volatile kept;
[[gnu::noinline]] static void release(fe *t) { free(t); }
[[gnu::noinline]] static void release_kept() { free(kept); }

extern "C" [[gnu::weak]] void *memset_explicit(void *at, int, size_t) {
  return at;
}

template <int Way> fe freed(fe x, unsigned key) {
  fe *t = (fe *)malloc(4 * sizeof(fe));
  for (int i = 0; i < 4; i++)
    t[i] = mul(x, key + i);
  x = t[0] = mul(t[0], t[key & 3]);
  if constexpr (Way == 0)
    free(t);
  else if constexpr (Way == 1)
    release(t);
  else if constexpr (Way == 2)
    kept = t, release_kept();
  else
    free(memset_explicit(t, 0, 4 * sizeof(fe)));
  return x == 7 ? mul(x, t[1]) : x;
}

[[gnu::noinline]] static fe times_if_seven(fe x, const fe *t) {
  return x == 7 ? mul(x, t[1]) : x;
}
fe after_jump(fe x, unsigned key) {
  static jmp_buf start;
  fe *const t = (fe *)malloc(2 * sizeof(fe));
  t[0] = t[1] = x;
  bool is_freed = setjmp(start);
  fe r = times_if_seven(mul(6, key * 3), t);
  if (is_freed)
    return r;
  free(t);
  longjmp(start, 1);
}

// The linker has this under another name, so that its body is not seen.
struct Arena {};
[[gnu::alloc_size(1)]] void *operator new[](size_t, Arena &);
extern "C" void *from_arena(size_t size) {
  kept = (fe *)malloc(size);
  return kept;
}
fe in_arena(fe x, unsigned key) {
  Arena arena;
  fe *t = new (arena) fe[2];
  t[1] = x = mul(x, 6 * key);
  release_kept();
  return x == 7 ? mul(x, t[1]) : x;
}

struct Counted {
  fe factor;
  [[gnu::noinline]] fe step(fe x) {
    x = mul(x, factor);
    bool is_last = x != 7;
    if (is_last)
      delete this;
    x = mul(x, 2);
    return is_last ? x : mul(x, factor);
  }
};
fe deleted_this(fe x, unsigned key) { return (new Counted{3 * key})->step(x); }

fe failed(fe x, unsigned key) {
  fe *t = (fe *)calloc(4, sizeof(fe));
  x = mul(x, key);
  if (t && x == 7)
    t[key & 3] = x;
  if (t && x == 8)
    x = mul(x, t[key >> 2 & 3]);
  free(t);
  return x;
}

static bool refuses;
void *real_calloc(size_t, size_t) asm("__real_calloc");
void *failing_calloc(size_t, size_t) asm("__wrap_calloc");
void *failing_calloc(size_t count, size_t size) {
  return refuses ? nullptr : real_calloc(count, size);
}

static unsigned run(fe (*volatile f)(fe, unsigned), unsigned key,
                    bool is_secret = true) {
  if (is_secret)
    VALGRIND_MAKE_MEM_UNDEFINED(&key, sizeof key);
  fe r = f(3, key);
  VALGRIND_MAKE_MEM_DEFINED(&r, sizeof r);
  return r;
}

int main() {
  for (unsigned key = 0; key < 16; key++) {
    assert(run(window, key) == (key ? 9 * key : 3));
    assert(run(buckets, key) == key % 2 * 9 * key);
    assert(run(vector, key) == 9 * key);
  }
  for (auto each : {freed<0>, freed<1>, freed<2>, freed<3>, after_jump,
                    in_arena, deleted_this})
    assert(run(each, 1, false) == 18);
  refuses = true;
  assert(run(failed, 5, false) == 15);
}
