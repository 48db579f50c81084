// Choices that show only through a switch, through memory, or through a pointer
// to a function.
//
// RUN: %modfold -std=c23 -O0 %s -o %t && valgrind -q --error-exitcode=1 %t
// RUN: %modfold -std=c23 -O2 %s -o %t && valgrind -q --error-exitcode=1 %t

#include <assert.h>
#include <valgrind/memcheck.h>

typedef unsigned _BitInt(128) fe;
typedef unsigned _BitInt(256) wide;
static constexpr fe P = ((wide)1 << 127) - 1;
static fe mul(fe a, fe b) { return (wide)a * b % P; }
static fe add(fe a, fe b) { return ((wide)a + b) % P; }

// The cases cover every digit.
fe by_digits(fe x, unsigned key) {
  fe r = 1;
  for (int i = 0; i < 4; i += 2)
    switch (key >> i & 3) {
    case 1:
      r = mul(r, x);
      break;
    case 2:
      r = mul(r, 5);
      break;
    case 3:
      r = mul(r, 7);
      break;
    default:
      break;
    }
  return r;
}

fe encoded(fe x, unsigned key) {
  unsigned message[32], total = 0;
  for (int i = 0; i < 32; i++) {
    message[i] = 0;
    if (key >> i & 1)
      message[i] = 4190209;
  }
  for (int i = 0; i < 32; i++)
    total += (unsigned long)message[i] * (unsigned short)x % 8380417;
  return total;
}

fe word_factor(fe x, unsigned key) {
  unsigned long r = 1, factor = x;
  for (int i = 0; i < 8; i++)
    r = (fe)r * (key >> i & 1 ? factor : 1) % 0xffffffff00000001;
  return r;
}

unsigned evens[] = {2, 4, 6, 8}, odds[] = {1, 3, 5, 7};
fe from_either(fe x, unsigned key) {
  const unsigned *terms = key & 1 ? odds : evens;
  unsigned r = 0;
  for (int i = 0; i < 4; i++)
    r = ((unsigned long)r * (unsigned short)x + terms[i]) % 8380417;
  return r;
}

fe either(fe x, unsigned key) { return (key & 1 ? add : mul)(x, 5); }

static fe (*const operations[])(fe, fe) = {mul, add};
fe listed(fe x, unsigned key) { return operations[key & 1](x, 5); }

struct point {
  fe x, y, z;
};
void copy_either(struct point *out, const struct point *in, unsigned key) {
  struct point a = in[0], b = in[1];
  if (key & 1)
    a = b;
  *out = a;
}
void (*volatile copier)(struct point *, const struct point *,
                        unsigned) = copy_either;

static unsigned hidden(unsigned key) {
  VALGRIND_MAKE_MEM_UNDEFINED(&key, sizeof key);
  return key;
}

static unsigned run(fe (*volatile f)(fe, unsigned), unsigned key) {
  fe r = f(3, hidden(key));
  VALGRIND_MAKE_MEM_DEFINED(&r, sizeof r);
  return r;
}

int main(void) {
  for (unsigned key = 0; key < 16; key++) {
    static const unsigned powers[] = {1, 3, 9, 27, 81};
    unsigned bits = __builtin_popcount(key);
    assert(run(by_digits, key) == (2 * (key & 3) + 1) * (2 * (key >> 2) + 1));
    assert(run(encoded, key) == bits * 4190210);
    assert(run(word_factor, key) == powers[bits]);
    assert(run(from_either, key) == (key & 1 ? 76 : 116));
    assert(run(either, key) == (key & 1 ? 8 : 15));
    assert(run(listed, key) == (key & 1 ? 8 : 15));
#ifdef __OPTIMIZE__
    struct point out, in[] = {{1, 2, 3}, {4, 5, 6}};
    copier(&out, in, hidden(key));
    VALGRIND_MAKE_MEM_DEFINED(&out, sizeof out);
    assert(out.z == (key & 1 ? 6 : 3));
#endif
  }
}
