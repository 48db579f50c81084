// A modulus in a static variable that is never written.
// RUN: %check(SECP256K1)
#include "field.h"

static fe modulus = P;

static fe add(fe a, fe b) { return ((wide)a + b) % modulus; }
static fe sub(fe a, fe b) { return ((wide)a + modulus - b) % modulus; }
static fe mul(fe a, fe b) { return (wide)a * b % modulus; }

#include "loop.h"
