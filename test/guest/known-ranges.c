// A bit that is hidden from LLVM leaves the bound on its product in sight.
//
// RUN: %modfold -std=gnu23 -O2 -c %s -o %t.o

[[gnu::error("the bound was not proved")]] void too_large(void);

unsigned length(unsigned version) {
  unsigned n = 4 + (version == 6) * 12;
  if (n > 16)
    too_large();
  return n;
}

int flag(int x, int y) {
  int k = (x > 3) & y;
  if (k > 1)
    too_large();
  return k;
}
