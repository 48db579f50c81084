// A forced strategy need not take a conditional subtraction.
// REQUIRES: x86_64
// RUN: %modfold -std=c23 -O2 -mllvm -modfold-strategy=crandall -c %s -o %t.o

typedef unsigned _BitInt(192) number;
static constexpr number Dense = 0x59dc9b4f779f1fb0f7b2be50c39d385f94ccdae83uwb;

number correct(unsigned _BitInt(163) x) { return x >= Dense ? x - Dense : x; }
