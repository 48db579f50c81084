// A repair reads and writes only what the source does. Each pointer here leads
// to a page that is absent or read-only whenever its arm is not taken.
//
// RUN: %modfold -std=gnu23 -O0 %s -o %t && %t
// RUN: %modfold -std=gnu23 -O2 %s -o %t && %t
// RUN: %modfold -std=gnu23 -Oz %s -o %t && %t

#include <assert.h>
#include <sys/mman.h>

typedef unsigned _BitInt(128) fe;
typedef unsigned _BitInt(256) wide;
static constexpr fe P = ((wide)1 << 127) - 1;
static fe mul(fe a, fe b) { return (wide)a * b % P; }

#define KEEP [[gnu::noinline]]

KEEP fe read_if(fe x, const fe *p) { return x == 7 ? mul(x, *p) : x; }

KEEP fe write_if(fe *p) {
  fe x = mul(*p, *p);
  if (x == 7)
    *p = x;
  return x;
}

KEEP fe read_in_range(fe x, const fe *p, unsigned i, unsigned n) {
  x = mul(x, p[0]);
  if (i < n)
    x = mul(x, p[i]);
  return x;
}

KEEP fe read_past_local(fe x, unsigned long i) {
  fe table[4] = {x, mul(x, x), 1, 2};
  return i < 4 ? mul(x, table[i]) : x;
}

KEEP fe scan_unsized(const fe *p, fe x) { return mul(x, p[x & 1]); }

KEEP fe divide_if(fe x, fe m, long a, long b) {
  x = mul(x, x);
  if (m)
    x %= m;
  if (b && b != -1)
    x = mul(x, a / b);
  return x;
}

KEEP fe null_base(const fe *base, fe e) {
  fe r = 3;
  for (int i = 0; i < 4; i++)
    if (e >> i & 1)
      r = mul(r, *base);
  return r;
}

// The source never reads the entry that `out` writes, but a scan does.
fe entries[2] = {2, 3};
static void square_entry(fe *restrict out, unsigned i) {
  *out = mul(entries[i], entries[i]);
}
KEEP void square_entries(fe **out, const unsigned *index, long n) {
  for (long i = 0; i < n; i++)
    square_entry(out[i], index[i]);
}

// The source stops at the first entry, which is the last that is there.
KEEP int search_unsized(const fe *p) {
  for (int i = 0; i < 4; i++)
    if (mul(p[i], 3) == 9)
      return i;
  return -1;
}

KEEP int search_past_local(fe x) {
  fe table[2] = {mul(x, x), x};
  for (long i = 0; i < 1L << 20; i += 1 << 18)
    if (table[i] != 7)
      return i;
  return -1;
}

static const fe Constant = 3;
KEEP fe write_chosen(fe x, const fe *source) {
  fe local = 5;
  fe *p = x == 7 ? &local : (fe *)source;
  if (x == 7)
    *p = mul(*p, x);
  return mul(*p, local);
}

int main(void) {
  enum { Page = 4096 };
  char *pages = mmap(0, 2 * Page, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  fe *absent = (fe *)(pages + Page), *last = absent - 1;
  *last = 3;
  mprotect(pages, Page, PROT_READ);
  mprotect(absent, Page, PROT_NONE);
  volatile long zero = 0, least = -__LONG_MAX__ - 1;

  assert(read_if(zero + 2, absent) == 2);
  assert(write_if(last) == 9);
  assert(read_in_range(2, last, zero + 1, zero + 1) == 6);
  assert(read_past_local(2, least) == 2);
  assert(scan_unsized(last, zero + 2) == 6);
  assert(divide_if(3, zero, 1, zero) == 9);
  assert(divide_if(3, zero + 5, least, zero - 1) == 4);
  assert(null_base(zero ? last : nullptr, zero) == 3);
  assert(search_unsized(last) == 0 && search_past_local(zero + 2) == 0);
  assert(write_chosen(zero, &Constant) == 15);
  assert(write_chosen(zero + 7, absent) == 1225);
  square_entries((fe *[]){entries + 1, entries}, (unsigned[]){0, 1}, zero + 2);
  assert(entries[0] == 16);
}
