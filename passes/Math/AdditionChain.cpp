// The exponent is read from the top as words of a dictionary. That holds the
// odd numbers of up to a window's length, and the runs of ones that lead up to
// the exponent's first run, whose squarings were needed anyway.

#include "modfold/Math/AdditionChain.h"
#include "llvm/ADT/STLExtras.h"
#include <map>

using namespace llvm;

namespace modfold {
namespace {

constexpr unsigned MaxWindow = 6;

class ChainBuilder {
public:
  AdditionChain build(const APInt &Exponent, unsigned Window);

private:
  unsigned step(unsigned Source, unsigned Squarings, unsigned Factor) {
    Chain.Steps.push_back({Source, Squarings, Factor});
    return Chain.Steps.size();
  }
  unsigned oddPower(unsigned Exponent);
  unsigned run(unsigned Length);

  AdditionChain Chain;
  /// The values for the exponents 1, 3, 5 and so on.
  std::vector<unsigned> OddPowers = {0};
  std::optional<unsigned> Square;
  /// The values for 2^Length - 1, by length.
  std::map<unsigned, unsigned> Runs = {{1, 0}};
};

} // namespace

unsigned ChainBuilder::oddPower(unsigned Exponent) {
  while (OddPowers.size() <= Exponent / 2) {
    if (!Square)
      Square = step(0, 0, 0);
    OddPowers.push_back(step(OddPowers.back(), 0, *Square));
  }
  return OddPowers[Exponent / 2];
}

unsigned ChainBuilder::run(unsigned Length) {
  if (!Runs.count(Length)) {
    unsigned Tail = Length % 2 ? 1 : Length / 2, Head = run(Length - Tail);
    Runs[Length] = step(Head, Tail, Runs[Tail]);
  }
  return Runs[Length];
}

AdditionChain ChainBuilder::build(const APInt &Exponent, unsigned Window) {
  struct Word {
    unsigned Shift, Value;
  };
  // The dictionary is complete before the steps that use it, so that each of
  // those needs only the one before.
  std::vector<Word> Words;
  for (unsigned Top = Exponent.getActiveBits(); Top;) {
    if (!Exponent[Top - 1]) {
      --Top;
      continue;
    }
    unsigned Ones = Exponent.trunc(Top).countl_one();
    if (Words.empty() && Ones > Window)
      run(Ones);
    auto [RunLength, RunValue] = *std::prev(Runs.upper_bound(Ones));
    unsigned Length = std::min(Window, Top);
    while (!Exponent[Top - Length])
      --Length;
    Top -= std::max(Length, RunLength);
    Words.push_back(
        {Top, RunLength >= Length
                  ? RunValue
                  : oddPower(Exponent.extractBitsAsZExtValue(Length, Top))});
  }

  unsigned Value = Words.front().Value;
  for (auto [Previous, Next] : zip(Words, drop_begin(Words)))
    Value = step(Value, Previous.Shift - Next.Shift, Next.Value);
  Chain.FinalSquarings = Words.back().Shift;
  return Chain;
}

unsigned AdditionChain::length() const {
  unsigned Length = FinalSquarings;
  for (const Step &S : Steps)
    Length += S.Squarings + 1;
  return Length;
}

AdditionChain findChain(const BigInt &Exponent) {
  APInt Bits = Exponent.toAPInt(Exponent.bits());
  AdditionChain Best = ChainBuilder().build(Bits, 1);
  for (unsigned Window = 2; Window <= MaxWindow; ++Window)
    if (AdditionChain Chain = ChainBuilder().build(Bits, Window);
        Chain.length() < Best.length())
      Best = std::move(Chain);
  return Best;
}

} // namespace modfold
