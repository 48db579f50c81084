// A secret is followed through globals, the heap, members and results, and what
// cannot be repaired is an error.
//
// RUN: split-file --leading-lines %s %t
// RUN: %check rejected %t/global.c %t/extern.c %t/random.c %t/member.c %t/opaque.c \
// RUN:   %t/heap.c %t/result.c %t/abort.c %t/callee.c %t/pointer.c %t/recursion.c \
// RUN:   %t/float.c %t/declassify.c %t/public.c %t/throw.cpp %t/bytewise.c %t/union.c \
// RUN:   %t/secret-union.c %t/window.c %t/late-type.c %t/template.cpp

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
long pick(unsigned long first, MODFOLD_SECRET unsigned digit) { // MARK
  const long (*window)[2] = rows + first;
  return window[digit][0]; // LEAK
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
