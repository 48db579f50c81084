// A file whose wide arithmetic is all turned off compiles to the same bytes as
// without the plugin.
//
// RUN: %clang -std=c23 -O2 -c %s -o %t.stock.o
// RUN: %modfold -std=c23 -O2 -c %s -o %t.o
// RUN: cmp %t.stock.o %t.o

typedef unsigned _BitInt(192) u192;

[[clang::annotate("modfold.off")]] u192 gcd(u192 a, u192 b) {
  while (b) {
    u192 rest = a % b;
    a = b;
    b = rest;
  }
  return a < 5 ? a * a % 1000003 : a;
}
