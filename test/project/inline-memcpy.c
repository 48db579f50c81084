// __builtin_memcpy_inline never calls memcpy, even when the copied struct holds
// a field element.
//
// RUN: %modfold %wide -std=c23 -O2 -ffreestanding -c %s -o %t.o
// RUN: llvm-nm -u %t.o | not grep memcpy

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;

static struct record {
  fe x;
  char name[512];
} current;

void load(const struct record *in) {
  __builtin_memcpy_inline(&current, in, sizeof current);
}
void step(void) { current.x = (wide)current.x * current.x % P; }
void save(struct record *out) {
  __builtin_memcpy_inline(out, &current, sizeof current);
}
