// Modulo F, each term maps bits whose exponents add up to e to C * x^e. So the
// coefficients of the circuit's lowest bits give C, and the first that is not
// twice the one before gives F. The circuit equals that guess if all their
// coefficients are the same.

#include "modfold/Prepare/Binary/Fit.h"
#include "modfold/Math/Binary.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace modfold::binary {
namespace {

using Operand = SmallVector<Slice, 2>;

constexpr unsigned MaxInputs = 5, MaxSpareBits = 63;

/// Tries one way to read the inputs, for some bits of the output.
class Fitter {
public:
  Fitter(const Expansion &Whole, ArrayRef<Operand> Operands, unsigned First,
         unsigned Bits);
  std::optional<Part> run();

private:
  BigInt coefficient(unsigned X, unsigned I, unsigned Y, unsigned J) const;
  void guess(const SmallVector<unsigned, 2> &Factors);
  bool holds() const;

  const Expansion &Whole;
  Part Guess;
  unsigned Bits;
  /// The bits of each operand.
  std::vector<SmallVector<Expansion::Variable>> Variables;
};

} // namespace

Fitter::Fitter(const Expansion &Whole, ArrayRef<Operand> Operands,
               unsigned First, unsigned Bits)
    : Whole(Whole),
      Guess{{Strategy::Carryless, BigInt::powerOfTwo(Bits)}, Operands, First},
      Bits(Bits) {
  Guess.Spec.Limit = BigInt::ones(Bits);
  for (const Operand &Each : Operands) {
    SmallVector<Expansion::Variable> &Own = Variables.emplace_back();
    for (const Slice &S : Each)
      append_range(Own, seq(Whole.variable(S.Input, S.First),
                            Whole.variable(S.Input, S.First + S.Bits)));
    Guess.Spec.OperandMax.push_back(BigInt::ones(Own.size()));
  }
}

/// Of bit I of operand X times bit J of operand Y.
BigInt Fitter::coefficient(unsigned X, unsigned I, unsigned Y,
                           unsigned J) const {
  const APInt *Found = Whole.coefficient(Variables[X][I], Variables[Y][J]);
  return Found ? BigInt::fromUnsigned(Found->extractBits(Bits, Guess.First))
               : 0;
}

/// A square shows only as the bits of its factor, at every other exponent.
void Fitter::guess(const SmallVector<unsigned, 2> &Factors) {
  unsigned X = Factors.front(), Y = Factors.back();
  unsigned Top = Variables[X].size() - 1;
  auto Image = [&](unsigned Exponent) {
    unsigned Own = std::min(Exponent, Top);
    return coefficient(X, Own, Y, X == Y ? Own : Exponent - Own);
  };
  BigInt Before = Image(0);
  if (Before.isZero())
    return;
  Guess.Spec.Terms.push_back({Before, Factors});
  for (unsigned Exponent :
       seq<unsigned>(1, Top + (X == Y ? 1 : Variables[Y].size()))) {
    BigInt Next = Image(Exponent);
    if (BigInt Gap = add(Before << (X == Y ? Factors.size() : 1), Next);
        Gap.bits() == Bits + 1) {
      Guess.Spec.Modulus = Gap;
      return;
    }
    Before = Next;
  }
}

bool Fitter::holds() const {
  size_t Explained = 0;
  for (const Term &T : Guess.Spec.Terms) {
    unsigned X = T.Factors.front(), Y = T.Factors.back();
    std::vector<BigInt> Images = {T.Coefficient};
    for (unsigned I : seq<unsigned>(Variables[X].size()))
      for (unsigned J :
           X == Y ? seq(I, I + 1) : seq<unsigned>(Variables[Y].size())) {
        unsigned Exponent = T.Factors.size() == 1 ? I : I + J;
        while (Images.size() <= Exponent)
          Images.push_back(reduce(Images.back() << 1, Guess.Spec.Modulus));
        if (coefficient(X, I, Y, J) != Images[Exponent])
          return false;
        Explained += !Images[Exponent].isZero();
      }
  }
  return Explained == Whole.count(Guess.First, Bits);
}

std::optional<Part> Fitter::run() {
  for (bool Squares : {false, true}) {
    Guess.Spec.Terms.clear();
    for (unsigned Y : seq<unsigned>(Variables.size()))
      for (unsigned X : seq(Y))
        guess({X, Y});
    for (unsigned X : seq<unsigned>(Variables.size()))
      guess(SmallVector<unsigned, 2>(1 + Squares, X));
    if (Guess.Spec.Terms.empty() || !holds())
      continue;
    // In a reflected field, one power of x divides all the terms.
    KernelSpec &Spec = Guess.Spec;
    for (const Term &T : Spec.Terms)
      if (!T.Coefficient.isPowerOfTwo())
        Spec.RBits = std::max<int>(
            Spec.RBits, -logarithm(T.Coefficient, Spec.Modulus).value_or(0));
    for (Term &T : Spec.Terms) {
      T.Coefficient = reduce(T.Coefficient << Spec.RBits, Spec.Modulus);
      T.OverR = Spec.RBits;
    }
    return Guess;
  }
  return std::nullopt;
}

/// Tries each way to join the inputs after the first \p Settled in pairs.
static std::optional<Part> fitInPairs(const Expansion &Whole,
                                      std::vector<Operand> Operands,
                                      size_t Settled, unsigned Bits) {
  if (Settled == Operands.size())
    return Fitter(Whole, Operands, 0, Bits).run();
  for (size_t Other = Settled + 1;
       Operands.size() > 2 && Other < Operands.size(); ++Other)
    for (bool IsAbove : {true, false}) {
      std::vector<Operand> Joined = Operands;
      Operand &Pair = Joined[Settled];
      Pair.insert(IsAbove ? Pair.end() : Pair.begin(), Operands[Other].front());
      Joined.erase(Joined.begin() + Other);
      if (std::optional<Part> Found =
              fitInPairs(Whole, Joined, Settled + 1, Bits))
        return Found;
    }
  return fitInPairs(Whole, Operands, Settled + 1, Bits);
}

std::vector<Part> fit(const Circuit &Gates, Bits Output, StringRef &Why) {
  while (!Output.empty() && Output.back() == False)
    Output.pop_back();
  std::vector<Operand> Inputs;
  for (auto [Index, Width] : enumerate(Gates.widthsBehind(Output)))
    if (Width)
      Inputs.push_back({{unsigned(Index), 0, Width}});
  Why = TooHighDegree;
  if (Inputs.empty() ||
      any_of(Output, [&](Bit X) { return Gates.degree(X) > 2; }))
    return {};
  Why = "it has more than five inputs";
  if (Inputs.size() > MaxInputs)
    return {};
  Why = "no polynomial gives its results for all values of its operands' types";
  std::optional<Expansion> Expanded = Gates.expand(Output);
  if (!Expanded)
    return {};
  Expansion &Whole = *Expanded;
  unsigned Length = Output.size();
  if (std::optional<Part> Found = fitInPairs(Whole, Inputs, 0, Length))
    return {*Found};

  // What the spare bits of a type do is a second, shorter product.
  for (unsigned Cut = Length - 1;
       Cut > Length / 2 && Length - Cut <= MaxSpareBits; --Cut) {
    std::vector<Operand> Pieces;
    for (const Operand &Each : Inputs) {
      const Slice &S = Each.front();
      Pieces.push_back({{S.Input, 0, std::min(S.Bits, Cut)}});
      if (S.Bits > Cut)
        Pieces.push_back({{S.Input, Cut, S.Bits - Cut}});
    }
    std::optional<Part> Low = Fitter(Whole, Pieces, 0, Cut).run();
    if (!Low || Low->Spec.Modulus.isPowerOfTwo())
      continue;
    if (std::optional<Part> High =
            Fitter(Whole, Pieces, Cut, Length - Cut).run())
      return {*Low, *High};
  }
  return {};
}

} // namespace modfold::binary
