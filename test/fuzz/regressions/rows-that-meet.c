// Two walks over one array that are known to meet keep their loop scalar,
// quietly.
// REQUIRES: x86_64
// RUN: %modfold -std=c23 -O2 -mavx2 -Rpass=modfold -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=lanes

void scale(unsigned *r, const unsigned *restrict factors, unsigned long n) {
  for (unsigned long i = 0; i < n; i++)
    for (unsigned long j = 0; j < 4; j++)
      r[8 * i + j] = (unsigned long)r[j] * factors[i] % 0x20000005;
}

void spread(unsigned *r, unsigned factor, unsigned long n) {
  for (unsigned long i = 0; i < n; i++)
    r[2 * i] = (unsigned long)r[i] * factor % 0x20000005;
}

// As a control, walks that do not meet run in lanes.
// CHECK: rows-that-meet.c:[[@LINE+2]]:{{.*}} this loop runs in 8 lanes
void apart(unsigned *r, unsigned factor, unsigned long n) {
  for (unsigned long i = 0; i < n; i++)
    r[i] = (unsigned long)r[i] * factor % 0x20000005;
}
