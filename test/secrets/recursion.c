// A recursive function that several kinds of data reach is not copied without
// end.
//
// RUN: split-file --leading-lines %s %t
// RUN: %check rejected %t/secret.c %t/mutual.c
// RUN: %modfold -std=c23 -O2 -I%root/include -Rpass=modfold -c %t/public.c -o %t.o 2>&1 | FileCheck %s
// CHECK: scale is constant time

//--- secret.c
#include <modfold.h>

unsigned fold(unsigned x, unsigned n) {
  return n ? 3 * fold(x * x, n - 1) + x : x; // LEAK
}

void run(MODFOLD_SECRET unsigned *key) { // MARK
  *key = fold(*key, 5);
}

//--- mutual.c
#include <modfold.h>

unsigned even(unsigned x, unsigned n);

unsigned odd(unsigned x, unsigned n) {
  return 3 * even(x * x, n - 1) + x; // LEAK
}

unsigned even(unsigned x, unsigned n) { return n ? 5 * odd(x, n - 1) + x : x; }

void run(MODFOLD_SECRET unsigned *key) { // MARK
  *key = even(*key, 4);
}

//--- public.c
#include <modfold.h>

enum { P = 998244353 };

unsigned power(unsigned x, unsigned e) {
  if (!e)
    return 1;
  unsigned rest = power((unsigned long)x * x % P, e / 2);
  return e & 1 ? (unsigned long)rest * x % P : rest;
}

unsigned root(MODFOLD_PUBLIC unsigned e) { return power(3, e); }

void scale(MODFOLD_SECRET unsigned *x, unsigned by) {
  *x = (unsigned long)*x * by % P;
}
