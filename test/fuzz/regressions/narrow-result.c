// A call whose result no wide code reads shares the range of the other calls.
// REQUIRES: x86_64
// RUN: %modfold -std=c23 -O2 -c %s -o %t.o

typedef unsigned __int128 wide;
typedef unsigned long word;
static constexpr word P = 0x840ffffffff;

[[gnu::noinline]] static word mul(word a, word b) { return (wide)a * b % P; }

word lone(word a) { return mul(a, a); }
word twice(word a, word b) { return (wide)mul(a, b) * b % P; }
