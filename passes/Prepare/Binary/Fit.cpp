// Modulo F, each term maps inputs whose exponents add up to e to C * x^e. So
// the images of single bits give C, and the first that is not twice the one
// before gives F. That is only a guess, which random trials then confirm: the
// circuit and the guess both have degree at most two.

#include "modfold/Prepare/Binary/Fit.h"
#include "modfold/Math/Binary.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace modfold::binary {
namespace {

class Fitter {
public:
  Fitter(const Circuit &Gates, const Bits &Output)
      : Gates(Gates), Output(Output), Widths(Gates.widthsBehind(Output)) {}
  std::optional<KernelSpec> run();

private:
  std::vector<BigInt> images(ArrayRef<unsigned> Factors) const;
  std::optional<KernelSpec>
  guess(ArrayRef<SmallVector<unsigned, 2>> Terms) const;
  bool holds(const KernelSpec &Spec) const;

  const Circuit &Gates;
  const Bits &Output;
  SmallVector<unsigned, 2> Widths;
};

} // namespace

std::vector<BigInt> Fitter::images(ArrayRef<unsigned> Factors) const {
  unsigned First = Widths[Factors.front()] - 1;
  unsigned Last = First + (Factors.size() == 2 ? Widths[Factors[1]] - 1 : 0);
  std::vector<Circuit::Sample> Samples(Last + 1,
                                       Circuit::Sample(Widths.size()));
  for (auto [Exponent, Values] : enumerate(Samples)) {
    unsigned Own = std::min<unsigned>(Exponent, First);
    Values[Factors.back()] = BigInt::powerOfTwo(Exponent - Own);
    Values[Factors.front()] = BigInt::powerOfTwo(Own);
  }
  return Gates.run(Output, Samples);
}

/// The k for which C * x^k is 1, as in a reflected field. Otherwise zero.
static unsigned inverseExponent(BigInt C, const BigInt &F) {
  if (!F.isOdd() || C.isPowerOfTwo())
    return 0;
  for (unsigned K = 1; K <= 2 * F.bits() + 64; ++K)
    if (C = reduce(C << 1, F); C == 1)
      return K;
  return 0;
}

std::optional<KernelSpec>
Fitter::guess(ArrayRef<SmallVector<unsigned, 2>> Terms) const {
  KernelSpec Spec{Strategy::Carryless, BigInt::powerOfTwo(Output.size())};
  Spec.Limit = BigInt::ones(Output.size());
  for (unsigned Width : Widths)
    Spec.OperandMax.push_back(BigInt::ones(Width));
  for (const SmallVector<unsigned, 2> &Factors : Terms) {
    // A square gives only even exponents, which leave F in doubt.
    bool IsSquare = Factors.size() == 2 && all_equal(Factors);
    std::vector<BigInt> Seen = images(ArrayRef(Factors).drop_back(IsSquare));
    Spec.Terms.push_back({Seen.front(), Factors});
    for (auto [Before, Next] : zip(Seen, drop_begin(Seen)))
      if (BigInt Gap = add(Before << (1 + IsSquare), Next);
          Gap.bits() == Output.size() + 1)
        Spec.Modulus = Gap;
  }
  erase_if(Spec.Terms, [](const Term &T) { return T.Coefficient.isZero(); });

  // One power of x divides all the terms.
  for (const Term &T : Spec.Terms)
    Spec.RBits =
        std::max(Spec.RBits, inverseExponent(T.Coefficient, Spec.Modulus));
  for (Term &T : Spec.Terms) {
    T.Coefficient = reduce(T.Coefficient << Spec.RBits, Spec.Modulus);
    T.OverR = Spec.RBits;
  }
  return !Spec.Terms.empty() && holds(Spec) ? std::optional(Spec)
                                            : std::nullopt;
}

bool Fitter::holds(const KernelSpec &Spec) const {
  std::mt19937_64 Source(Gates.size() + Spec.Modulus.lowWord());
  std::vector<Circuit::Sample> Samples(Trials);
  for (Circuit::Sample &Values : Samples)
    for (unsigned Width : Widths)
      Values.push_back(random(Source, Width));
  return all_of(zip(Samples, Gates.run(Output, Samples)), [&](auto Trial) {
    return Spec.evaluate(std::get<0>(Trial)) == std::get<1>(Trial);
  });
}

std::optional<KernelSpec> Fitter::run() {
  constexpr unsigned MaxInputs = 3;
  SmallVector<SmallVector<unsigned, 2>, 3> Linear;
  for (auto [Index, Width] : enumerate(Widths))
    if (Width)
      Linear.push_back({unsigned(Index)});
  unsigned Degree = 0;
  for (Bit Each : Output)
    Degree = std::max(Degree, Gates.degree(Each));
  if (Linear.empty() || Linear.size() > MaxInputs || Degree > 2)
    return std::nullopt;
  if (Degree == 1)
    if (std::optional<KernelSpec> Spec = guess(Linear))
      return Spec;
  // Any two inputs may be the factors, and a third is then added.
  for (unsigned Second : seq<unsigned>(Linear.size()))
    for (unsigned First : seq(Second + (Linear.size() == 1))) {
      SmallVector<SmallVector<unsigned, 2>, 3> Terms = {
          {Linear[First][0], Linear[Second][0]}};
      if (Linear.size() == MaxInputs)
        Terms.push_back(Linear[3 - First - Second]);
      if (std::optional<KernelSpec> Spec = guess(Terms))
        return Spec;
    }
  return std::nullopt;
}

std::optional<KernelSpec> fit(const Circuit &Gates, Bits Output) {
  while (!Output.empty() && Output.back() == False)
    Output.pop_back();
  return Fitter(Gates, Output).run();
}

} // namespace modfold::binary
