// Asking for remarks under LTO, without -g, gives a valid module.
//
// RUN: %modfold %wide -std=c23 -O2 -flto -Rpass=modfold -fverify-intermediate-code -c %s -o %t.o

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;
fe mul(fe a, fe b) { return (wide)a * b % P; }
int main(void) { return mul(2, 3) != 6; }
