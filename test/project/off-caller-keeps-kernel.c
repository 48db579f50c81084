// A function that is off may call a product in a binary field. The program
// links, and is right.
//
// RUN: %modfold -std=c23 -O2 %s -o %t
// RUN: %t

static unsigned char mul(unsigned char a, unsigned char b) {
  unsigned char r = 0;
  for (int i = 0; i < 8; i++, b >>= 1) {
    r ^= b & 1 ? a : 0;
    a = a << 1 ^ (a & 0x80 ? 0x1b : 0);
  }
  return r;
}
volatile unsigned char x = 0x57, y = 0x83;
[[clang::annotate("modfold.off")]] int main(void) { return mul(x, y) != 0xc1; }
