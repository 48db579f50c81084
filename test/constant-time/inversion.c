// DEFINE: %{run} = %check invert,root out:32 secret:32 -- %modfold -std=c23 %s
// RUN: %{run} -O1
// RUN: %{run} -O2
// RUN: %{run} -O3
// RUN: %{run} -Os
// RUN: %{run} -Oz

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((fe)1 << 255) - 19;

static fe power(fe x, fe e) {
  fe r = 1;
  for (; e; e >>= 1, x = (wide)x * x % P)
    if (e & 1)
      r = (wide)r * x % P;
  return r;
}

void invert(fe *out, const fe *in) { *out = power(*in, P - 2); }
void root(fe *out, const fe *in) { *out = power(*in, (P + 3) / 8); }
