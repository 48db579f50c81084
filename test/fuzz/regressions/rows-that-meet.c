// Two walks over one array that are known to meet keep their loop scalar,
// quietly.
// REQUIRES: x86_64
// RUN: %modfold -std=c23 -O2 -mavx2 -c %s -o %t.o

void scale(unsigned *r, const unsigned *restrict factors, unsigned long n) {
  for (unsigned long i = 0; i < n; i++)
    for (unsigned long j = 0; j < 4; j++)
      r[8 * i + j] = (unsigned long)r[j] * factors[i] % 0x20000005;
}

void spread(unsigned *r, unsigned factor, unsigned long n) {
  for (unsigned long i = 0; i < n; i++)
    r[2 * i] = (unsigned long)r[i] * factor % 0x20000005;
}
