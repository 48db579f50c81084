// Prints a few residues. The tests compare builds of it with program.py.
#include <cstdio>
#include <cstdlib>

using Field = unsigned _BitInt(255);
using Wide = unsigned _BitInt(512);

static constexpr Field P = (Wide(1) << 255) - 19;

static Field multiply(Field A, Field B) { return Wide(A) * B % P; }

struct Odd {
  Field Value;
};

[[gnu::noinline]] static Field halve(Field X) {
  if (X & 1)
    throw Odd{X};
  return X >> 1;
}

static void print(Field X) {
  for (int Shift = 192; Shift >= 0; Shift -= 64)
    std::printf("%016llx", static_cast<unsigned long long>(X >> Shift));
  std::puts("");
}

int main(int, char **Arguments) {
  Field Table[4], X = std::strtol(Arguments[1], nullptr, 10), Sum = 0;
  for (Field &Entry : Table)
    Entry = X = multiply(X, X);
  // X and Sum stay live across the calls that throw.
  for (int I = 0; I < 40; I++) {
    try {
      X = multiply(X, Table[I % 4]);
      Sum = (Wide(Sum) + X) % P;
      X = halve(X);
    } catch (const Odd &Thrown) {
      X = multiply(Thrown.Value, Sum);
    }
  }
  print(X);
  print(Sum);
  print(Table[std::strtol(Arguments[2], nullptr, 10)]);
}
