// A secret is followed through globals, the heap, members and results, and what
// cannot be repaired is an error.
//
// RUN: split-file --leading-lines %s %t
// RUN: %check rejected %t/global.c %t/extern.c %t/random.c %t/member.c %t/opaque.c \
// RUN:   %t/heap.c %t/result.c %t/abort.c %t/callee.c %t/pointer.c %t/recursion.c \
// RUN:   %t/float.c %t/declassify.c %t/public.c %t/throw.cpp %t/bytewise.c %t/union.c \
// RUN:   %t/secret-union.c %t/window.c %t/late-type.c %t/template.cpp \
// RUN:   %t/forwarded.c %t/given-back.c %t/second.c %t/callback.c %t/table.c %t/refilled.c \
// RUN:   %t/address.c %t/fixed.c %t/mutable.cpp %t/scatter.c %t/retry.c %t/gated.c %t/wraps.c \
// RUN:   %t/unlimited.c %t/names.c %t/scratch.c %t/context.c %t/long-array.c

//--- global.c
#include <modfold.h>
void log_number(int);
static int saved;
void show(void) {
  log_number(saved); // LEAK
}
void keep(MODFOLD_SECRET int key) { saved = key; } // MARK

//--- extern.c
#include <modfold.h>
extern MODFOLD_SECRET const unsigned char key[16]; // MARK
int look_up(const int *table) {
  return table[key[3]]; // LEAK
}

//--- random.c
#include <modfold.h>
void fill(void *, size_t);
void send(const void *, size_t);
void run(void) {
  MODFOLD_SECRET char key[16]; // MARK
  fill(key, sizeof key);
  send(key, sizeof key); // LEAK
}

//--- member.c
#include <modfold.h>
struct session {
  MODFOLD_PUBLIC int length;
  MODFOLD_SECRET int key; // MARK
};
void update(struct session *s) {
  s->length = s->key & 15; // LEAK
}

//--- opaque.c
#include <modfold.h>
struct session {
  int length;
  MODFOLD_SECRET int key; // MARK
};
void log_number(int);
void show(void *state) {
  log_number(((struct session *)state)->length);
  log_number(((struct session *)state)->key); // LEAK
}

//--- heap.c
#include <modfold.h>
#include <stdlib.h>
void send(const void *, size_t);
static int *box(int x) {
  int *p = malloc(sizeof x);
  *p = x;
  return p;
}
void run(MODFOLD_SECRET int key) { // MARK
  send(box(5), sizeof key);
  send(box(key), sizeof key); // LEAK
}

//--- result.c
#include <modfold.h>
int transform(MODFOLD_SECRET int);
void log_number(int);
void run(MODFOLD_SECRET int key) { // MARK
  log_number(transform(7));
  log_number(transform(key)); // LEAK
}

//--- abort.c
#include <modfold.h>
#include <stdlib.h>
int run(MODFOLD_SECRET int key) { // MARK
  if (key == 0) {
    abort(); // LEAK
  }
  return key + 1;
}

//--- callee.c
#include <modfold.h>
void beep(void);
static void complain(int *count) {
  ++*count;
  beep(); // LEAK
}
int run(MODFOLD_SECRET int key) { // MARK
  int count = 0;
  if (key > 9)
    complain(&count);
  return count;
}

//--- pointer.c
#include <modfold.h>
int run(int (*step)(int), MODFOLD_SECRET int key) { // MARK
  return step(key);                                 // LEAK
}

//--- recursion.c
#include <modfold.h>
static int power(int x, unsigned n) {
  return n ? x * power(x * x, n / 2) : 1; // LEAK
}
int run(MODFOLD_SECRET int key, unsigned n) { return power(key, n); } // MARK

//--- float.c
#include <modfold.h>
int run(MODFOLD_SECRET int key) { // MARK
  return key * 0.3;               // LEAK
}

//--- declassify.c
#include <modfold.h>
int run(MODFOLD_SECRET const int *key) { // MARK
  int shown = 0;
  if (key[0])
    shown = modfold_declassify(key[1]); // LEAK
  return shown;
}

//--- public.c
#include <modfold.h>
void run(MODFOLD_PUBLIC int *count, MODFOLD_SECRET int key) { // MARK
  if (key)
    ++*count; // LEAK
}

//--- throw.cpp
#include <modfold.h>
int run(MODFOLD_SECRET int Key) { // MARK
  if (Key < 0)
    throw 1; // LEAK
  return Key;
}

//--- bytewise.c
#include <modfold.h>
void say(void);
struct context {
  const char *key;
};
static void copy(void *to, const void *from, size_t n) {
  for (size_t i = 0; i < n; i++)
    ((char *)to)[i] = ((const char *)from)[i];
}
void run(MODFOLD_SECRET const char key[32]) { // MARK
  struct context first = {key}, second;
  copy(&second, &first, sizeof first);
  if (second.key[0] & 1) say(); // LEAK
}

//--- union.c
#include <modfold.h>
void log_number(long);
union word {
  MODFOLD_SECRET long key; // MARK
  void *pointer;
};
void run(const union word *word) {
  long copy;
  __builtin_memcpy(&copy, word, sizeof copy);
  log_number(copy); // LEAK
}

//--- secret-union.c
#include <modfold.h>
void log_number(long);
union word {
  long key;
  void *pointer;
};
void run(MODFOLD_SECRET const union word *word) { // MARK
  log_number(word->key); // LEAK
}

//--- window.c
#include <modfold.h>
static const long rows[8][2] = {{1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}};
static long entry(const long (*window)[2], unsigned digit) {
  return window[digit][0]; // LEAK
}
long pick(unsigned long first, MODFOLD_SECRET unsigned digit) { // MARK
  return entry(rows + first, digit);
}

//--- late-type.c
#include <modfold.h>
void log_number(int);
extern struct session current;
struct session {
  MODFOLD_SECRET int key; // MARK
};
void run(void) {
  int copy;
  __builtin_memcpy(&copy, &current, sizeof copy);
  log_number(copy); // LEAK
}

//--- template.cpp
#include <modfold.h>
void log_number(int);
template <int N> MODFOLD_SECRET unsigned char key[N]; // MARK
void run() {
  log_number(key<16>[0]); // LEAK
}

//--- forwarded.c
#include <modfold.h>
void log_number(long);
long draw(void);
void run(void) {
  MODFOLD_SECRET long key[2] = {draw(), draw()}; // MARK
  log_number(key[1]); // LEAK
}

//--- given-back.c
#include <modfold.h>
void log_number(long);
void get(MODFOLD_SECRET char **key); // MARK
void run(void) {
  char *key;
  get(&key);
  log_number(key[1]); // LEAK
}

//--- second.c
#include <modfold.h>
void log_number(long);
struct record {
  MODFOLD_SECRET long key; // MARK
  long number;
};
void run(const struct record *all) {
  long copy[2];
  __builtin_memcpy(copy, &all[1], sizeof copy);
  log_number(copy[0]); // LEAK
}

//--- callback.c
#include <modfold.h>
void log_number(long);
extern MODFOLD_SECRET const char key[32]; // MARK
void for_each(void (*)(int));
static char sum;
static void add(int i) { sum ^= key[i]; }
void run(void) {
  sum = 0;
  for_each(add);
  log_number(sum); // LEAK
}

//--- table.c
#include <modfold.h>
void log_number(long);
extern MODFOLD_SECRET const char key[32]; // MARK
static int first(void) { return key[0]; }
static int second(void) { return key[1]; }
void run(int i) {
  int (*getters[])(void) = {first, second};
  log_number(getters[i]()); // LEAK
}

//--- refilled.c
#include <modfold.h>
void log_number(long);
extern MODFOLD_SECRET char pool[32]; // MARK
void refill(void);
void run(void) {
  modfold_declassify_memory(pool, 32);
  refill();
  log_number(pool[0]); // LEAK
}

//--- address.c
#include <modfold.h>
void log_number(long);
void run(MODFOLD_SECRET const long *key) { // MARK
  long word;
  __asm__("movq (%1), %0" : "=r"(word) : "r"((long)key) : "memory");
  log_number(word); // LEAK
}

//--- fixed.c
#include <modfold.h>
void log_number(long);
void run(MODFOLD_SECRET long key) { // MARK
  *(long *)0x20001000 = key; // LEAK
}

//--- mutable.cpp
#include <modfold.h>
void log_number(long);
struct Hash {
  mutable long state;
  void mix(MODFOLD_SECRET long) const;
};
void run(MODFOLD_SECRET long key) { // MARK
  Hash hash{};
  hash.mix(key);
  log_number(hash.state); // LEAK
}

//--- scatter.c
#include <modfold.h>
void log_number(long);
typedef int ints __attribute__((vector_size(64)));
[[gnu::target("avx512f")]] void run(MODFOLD_SECRET const ints *key) { // MARK
  int spread[256] = {};
  __builtin_ia32_scattersiv16si(spread, -1, (ints){0, 200}, *key, 4);
  log_number(spread[200]); // LEAK
}

//--- retry.c
#include <modfold.h>
struct generator {
  MODFOLD_SECRET long state; // MARK
  int is_seeded;
};
static int draw(struct generator *g, long *out) {
  if (!g->is_seeded)
    return -1;
  *out = g->state = g->state * 5 + 1;
  return 0;
}
long run(struct generator *g) {
  long key;
  for (;;) {
    if (draw(g, &key))
      return -1;
    if (key & 64) break; // LEAK
  }
  return key;
}

//--- gated.c
#include <modfold.h>
int run(MODFOLD_SECRET unsigned key, int fails) { // MARK
  for (int n = 0;; key >>= 1, n++) {
    if (fails && n > 3)
      return -1;
    if (!key) return n; // LEAK
  }
}

//--- wraps.c
#include <modfold.h>
unsigned run(MODFOLD_SECRET unsigned key) { // MARK
  for (unsigned long i = 1; i != 0; i++)
    if ((key ^ i) * 77 % 256 < 200) return i; // LEAK
  return 0;
}

//--- unlimited.c
#include <modfold.h>
unsigned run(MODFOLD_SECRET unsigned key, int unlimited, unsigned most) { // MARK
  for (unsigned i = 0; (unlimited != 0) | (i < most); i++)
    if (key == i) return i; // LEAK
  return 0;
}

//--- names.c
#include <modfold.h>
char run(MODFOLD_SECRET unsigned key) { // MARK
  static const char *const names[4] = {"ab", "cd", "ef"};
  return names[key % 3][1]; // LEAK
}

//--- scratch.c
#include <modfold.h>
void run(MODFOLD_SECRET unsigned key, unsigned *scratch) { // MARK
  unsigned a[2] = {1, 2}, b[2] = {3, 4}, *p = scratch ? scratch : a, *q = b;
  for (int i = 0; i < 8; i++) {
    if (key >> i & 1) {
      unsigned *other = p;
      p = q;
      q = other;
    }
    p[0] = i; // LEAK
  }
}

//--- context.c
#include <modfold.h>
struct signer {
  int count;
  MODFOLD_SECRET char key[32]; // MARK
};
void send(const void *, size_t);
void callback(void *context) {
  struct signer *self = context;
  send(self, sizeof *self); // LEAK
}

//--- long-array.c
#include <modfold.h>
struct signer {
  int count;
  MODFOLD_SECRET char key[32]; // MARK
} signers[600];
void send(const void *, size_t);
void show(void) {
  send(&signers[570], sizeof *signers); // LEAK
}
