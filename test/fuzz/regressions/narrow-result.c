// A call whose result no wide code reads shares the range of the other calls.
// REQUIRES: x86_64
// RUN: %modfold -std=c23 -O2 %s -o %t
// RUN: %t | FileCheck %s
// CHECK: {{^}}63137ac2742 441001f03fe{{$}}

typedef unsigned __int128 wide;
typedef unsigned long word;
static constexpr word P = 0x840ffffffff;

[[gnu::noinline]] static word mul(word a, word b) { return (wide)a * b % P; }

word lone(word a) { return mul(a, a); }
word twice(word a, word b) { return (wide)mul(a, b) * b % P; }

int printf(const char *, ...);
volatile word top = -1, edge = P - 1;
int main(void) { printf("%lx %lx\n", lone(top), twice(top, edge)); }
