// Containers, algorithms, lambdas and values that pass in registers.
//
// RUN: %check timing %s --verdict

#include <algorithm>
#include <array>
#include <cstdint>
#include <modfold.h>
#include <numeric>
#include <span>
#include <vector>

namespace {

struct Pair {
  uint32_t Length;
  MODFOLD_SECRET uint32_t Key;
};

[[gnu::noinline]] Pair advance(Pair P) { return {P.Length + 1, P.Key ^ 5}; }

template <size_t N> struct Box {
  std::array<uint8_t, N> Table;
  size_t Uses = 0;
  uint8_t operator()(uint8_t X) {
    ++Uses;
    return Table[X % N];
  }
};

[[gnu::noinline]] unsigned largest(std::span<const uint8_t> Bytes) {
  uint8_t Best = 0;
  for (uint8_t Each : Bytes)
    Best = std::max(Best, Each);
  return Best;
}

} // namespace

extern "C" void run(MODFOLD_SECRET uint8_t *Out,
                    MODFOLD_SECRET const uint8_t *Key,
                    MODFOLD_PUBLIC const uint8_t *In) {
  std::vector<uint8_t> Copy(Key, Key + 8 + (In[0] & 7));
  Copy.push_back(Key[30]);
  Box<16> Substitute;
  std::iota(Substitute.Table.begin(), Substitute.Table.end(), In[1]);
  std::transform(Copy.begin(), Copy.end(), Out,
                 [&](uint8_t X) { return Substitute(X); });
  Pair P = advance({uint32_t(Substitute.Uses), Key[31]});
  for (uint32_t I = 0; I < P.Length; I++)
    Out[32 + I] = P.Key >> (I & 7);
  Out[64] = largest(Copy);
  Out[65] = std::equal(Copy.begin(), Copy.end(), In);
  Out[66] = std::count_if(Key, Key + 16, [](uint8_t X) { return X > 2; });
  Out[67] = std::min(Key[3], Key[4]);
}
