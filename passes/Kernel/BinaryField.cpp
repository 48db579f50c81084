// Adds up the terms at double length, and reduces once. Nothing carries, so a
// word's bound is just its length.

#include "modfold/Kernel/BinaryField.h"
#include "modfold/Kernel/WordBuilder.h"
#include "modfold/Math/Binary.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace modfold::word;

namespace modfold {
namespace {

class Polynomials {
public:
  Polynomials(Program &P, unsigned Price)
      : P(P), B(P), W(P.WordBits), Price(Price) {}
  /// \p ByWords gives each word of a lone factor a reduced coefficient.
  Number run(const KernelSpec &Spec, bool ByWords);

private:
  /// Products of words by the column of their low halves. Adding those first
  /// keeps both halves in one register.
  using Diagonals = SmallVector<Pair, 16>;
  using Factors = std::pair<Number, Number>;

  static Word at(ArrayRef<Word> X, size_t I) {
    return I < X.size() ? X[I] : Zero;
  }
  unsigned length(ArrayRef<Word> X) const { return B.max(X).bits(); }
  Number add(ArrayRef<Word> X, ArrayRef<Word> Y);
  Word top(Word X, unsigned Shift);
  Number shiftLeft(ArrayRef<Word> X, unsigned Bits);
  Number shiftRight(ArrayRef<Word> X, unsigned Bits);
  Number low(ArrayRef<Word> X, unsigned Bits);

  void accumulate(Diagonals &Total, unsigned Column, const Pair &Product);
  void addProducts(Diagonals &Total, ArrayRef<Factors> Products);
  Number flatten(const Diagonals &Total);
  Number times(ArrayRef<Word> X, const BigInt &Constant);
  Number fold(ArrayRef<Word> X, const BigInt &Constant, const KernelSpec &Spec);
  Number divideByPower(Number X, unsigned Exponent, const BigInt &F);
  Number divideBitByBit(ArrayRef<Word> X, unsigned Exponent, const BigInt &F);
  Number remainder(Number X, const BigInt &F);

  const Program &P;
  Builder B;
  unsigned W, Price;
};

} // namespace

Number Polynomials::add(ArrayRef<Word> X, ArrayRef<Word> Y) {
  Number Sum;
  for (size_t I : seq(std::max(X.size(), Y.size())))
    Sum.push_back(B.exclusiveOr(at(X, I), at(Y, I)));
  return Sum;
}

/// The top of a word need not wait for what raised it, or changed its bottom.
Word Polynomials::top(Word X, unsigned Shift) {
  auto Made = find_if(reverse(P.Operations),
                      [&](const Operation &O) { return O.Low == X; });
  if (Made == P.Operations.rend())
    return B.extract(X, Zero, Shift);
  Word First = Made->In[0], Second = Made->In[1];
  if (Made->Op == Opcode::ExclusiveOr &&
      !(std::min(P.max(First), P.max(Second)) >> Shift))
    return top(P.max(First) > P.max(Second) ? First : Second, Shift);
  if (Made->Op == Opcode::Extract && First == Zero &&
      !(P.max(Second) >> Made->Shift) && Made->Shift + Shift >= W)
    return top(Second, Made->Shift + Shift - W);
  return B.extract(X, Zero, Shift);
}

Number Polynomials::shiftRight(ArrayRef<Word> X, unsigned Bits) {
  Number Shifted;
  for (size_t I = Bits / W; I < X.size(); ++I)
    Shifted.push_back(at(X, I + 1) == Zero
                          ? top(X[I], Bits % W)
                          : B.extract(X[I], X[I + 1], Bits % W));
  return Shifted;
}

Number Polynomials::shiftLeft(ArrayRef<Word> X, unsigned Bits) {
  Number Raised(divideCeil(Bits, W), Zero);
  append_range(Raised, X);
  return low(shiftRight(Raised, -Bits % W), length(X) + Bits);
}

Number Polynomials::low(ArrayRef<Word> X, unsigned Bits) {
  Number Kept(X.take_front(divideCeil(Bits, W)));
  if (Kept.size() * W > Bits)
    Kept.back() = B.lowBits(Kept.back(), Bits % W);
  return Kept;
}

void Polynomials::accumulate(Diagonals &Total, unsigned Column,
                             const Pair &Product) {
  Total.resize(std::max<size_t>(Total.size(), Column + 1));
  Pair &Sum = Total[Column];
  Sum.Low = B.exclusiveOr(Sum.Low, Product.Low);
  Sum.High = B.exclusiveOr(Sum.High, Product.High);
}

void Polynomials::addProducts(Diagonals &Total, ArrayRef<Factors> Products) {
  size_t Shortest = SIZE_MAX, Half = 0;
  for (const auto &[X, Y] : Products) {
    Shortest = std::min({Shortest, X.size(), Y.size()});
    Half = std::max(Half, (std::max(X.size(), Y.size()) + 1) / 2);
  }
  // Karatsuba's method saves a quarter of the products. It adds the halves of
  // each factor, and then the three totals.
  if (Shortest <= Half ||
      Products.size() * Half * Price <= 2 * Products.size() + 6) {
    for (const auto &[X, Y] : Products)
      for (auto [I, Left] : enumerate(X))
        for (auto [J, Right] : enumerate(Y))
          accumulate(Total, I + J, B.multiplyCarryless(Left, Right));
    return;
  }
  Diagonals Parts[3];
  for (const auto &[First, Second] : Products) {
    ArrayRef<Word> X = First, Y = Second;
    addProducts(Parts[0], Factors(X.take_front(Half), Y.take_front(Half)));
    Number Both = add(X.take_front(Half), X.drop_front(Half));
    addProducts(Parts[1],
                Factors(Both, add(Y.take_front(Half), Y.drop_front(Half))));
    addProducts(Parts[2], Factors(X.drop_front(Half), Y.drop_front(Half)));
  }
  for (auto [Place, Part] : enumerate(Parts))
    for (auto [Column, Product] : enumerate(Part)) {
      accumulate(Total, Half + Column, Product);
      if (Place != 1)
        accumulate(Total, Place * Half + Column, Product);
    }
}

Number Polynomials::flatten(const Diagonals &Total) {
  Number Lows, Highs = {Zero};
  for (const Pair &Each : Total) {
    Lows.push_back(Each.Low);
    Highs.push_back(Each.High);
  }
  return add(Lows, Highs);
}

/// Each word of the constant takes shifts or products, whichever is cheaper.
Number Polynomials::times(ArrayRef<Word> X, const BigInt &Constant) {
  Number Sum;
  Diagonals Products;
  for (unsigned Column = 0; Column * W < Constant.bits(); ++Column) {
    BigInt Part = (Constant >> Column * W).low(W);
    // A single bit chooses between the constant and zero.
    if (length(X) == 1 && binary::weight(Part) > 2) {
      Number Placed(Column, Zero);
      Placed.push_back(B.select(X.front(), B.constant(Part.lowWord()), Zero));
      Sum = add(Sum, Placed);
      continue;
    }
    // Within a word a shift is one instruction, and a multiplier is far away.
    bool IsShort = length(X) + Part.bits() <= W;
    if (unsigned Weight = binary::weight(Part);
        IsShort ? Weight <= Price + 2 : 3 * Weight < Price + 3)
      for (unsigned Exponent : binary::exponents(Part))
        Sum = add(Sum, shiftLeft(X, Column * W + Exponent));
    else
      for (auto [I, Each] : enumerate(X))
        accumulate(Products, Column + I,
                   B.multiplyCarryless(Each, B.constant(Part.lowWord())));
  }
  return add(Sum, flatten(Products));
}

/// Congruent to X * Constant, and at most a word longer than the modulus. Where
/// the result may be as long as X, each pair of words stays in its place.
Number Polynomials::fold(ArrayRef<Word> X, const BigInt &Constant,
                         const KernelSpec &Spec) {
  if (Constant == 1 && length(X) <= Spec.Limit.bits())
    return Number(X);
  size_t Period = Spec.isPairwise() ? 128 / W : X.size();
  Number Sum;
  for (auto [Index, Each] : enumerate(X)) {
    Number Placed(Index - Index % Period, Zero);
    Placed.append(times(
        Each, binary::reduce(Constant << Index % Period * W, Spec.Modulus)));
    Sum = add(Sum, Placed);
  }
  return Sum;
}

/// Montgomery's step adds the multiple of F that clears the low bits.
Number Polynomials::divideByPower(Number X, unsigned Exponent,
                                  const BigInt &F) {
  for (unsigned Left = Exponent; Left;) {
    unsigned Bits = std::min(Left, W);
    Number Digit =
        low(times(low(X, Bits), binary::inverseSeries(F, Bits)), Bits);
    X = shiftRight(add(X, times(Digit, F)), Bits);
    Left -= Bits;
  }
  return X;
}

Number Polynomials::divideBitByBit(ArrayRef<Word> X, unsigned Exponent,
                                   const BigInt &F) {
  SmallVector<Number> Parts = {shiftRight(X, Exponent)};
  for (unsigned Place : seq(Exponent))
    Parts.push_back(times(low(shiftRight(X, Place), 1),
                          binary::reduce(1, F, Exponent - Place)));
  for (size_t Next = 0; Next + 1 < Parts.size(); Next += 2)
    Parts.push_back(add(Parts[Next], Parts[Next + 1]));
  return Parts.back();
}

Number Polynomials::remainder(Number X, const BigInt &F) {
  constexpr unsigned MaxFolds = 3;
  unsigned N = binary::degree(F);
  BigInt Tail = F.low(N);
  if (unsigned Excess = std::max(length(X), N) - N;
      Excess > MaxFolds * (N + 1 - Tail.bits()) && !Tail.isZero()) {
    // Barrett's quotient is exact.
    BigInt Reciprocal =
        binary::divide(BigInt::powerOfTwo(N + Excess - 1), F).first;
    Number Quotient =
        shiftRight(times(shiftRight(X, N), Reciprocal), Excess - 1);
    return low(add(X, times(Quotient, Tail)), N);
  }
  // x^n is the tail, so the high part folds onto the low.
  for (unsigned Length = length(X); Length > N && !Tail.isZero();
       Length -= N + 1 - Tail.bits()) {
    Number High = low(shiftRight(X, N), Length - N);
    X = add(low(X, N), times(High, Tail));
  }
  return low(X, N);
}

/// A checksum waits for each byte, and masks are done before a multiplier is.
static bool takesBitsApart(const KernelSpec &Spec, unsigned WordBits,
                           unsigned Price) {
  return !Spec.multiplies() && Spec.RBits && Spec.RBits <= 8 &&
         binary::weight(Spec.Modulus) > Price + 2 &&
         Spec.Limit.bits() <= WordBits;
}

Number Polynomials::run(const KernelSpec &Spec, bool ByWords) {
  SmallVector<Number> Operands;
  for (const BigInt &Max : Spec.OperandMax)
    Operands.push_back(B.operand(Max));
  Number Sum;
  std::map<BigInt, std::pair<Diagonals, SmallVector<Factors, 0>>> ByCoefficient;
  for (const Term &T : Spec.Terms) {
    const Number &X = Operands[T.Factors[0]];
    auto &[Total, Products] = ByCoefficient[T.Coefficient];
    if (T.Factors.size() == 1)
      Sum = add(Sum, ByWords ? fold(X, T.Coefficient, Spec)
                             : times(X, T.Coefficient));
    else if (T.Factors[0] != T.Factors[1])
      Products.emplace_back(X, Operands[T.Factors[1]]);
    else // The cross terms of a square cancel.
      for (auto [I, Each] : enumerate(X))
        accumulate(Total, 2 * I, B.multiplyCarryless(Each, Each));
  }
  for (auto &[Coefficient, Work] : ByCoefficient) {
    addProducts(Work.first, Work.second);
    Sum = add(Sum, times(flatten(Work.first), Coefficient));
  }
  if (takesBitsApart(Spec, W, Price))
    Sum = divideBitByBit(Sum, Spec.RBits, Spec.Modulus);
  else
    Sum = divideByPower(Sum, Spec.RBits, Spec.Modulus);
  return length(Sum) <= Spec.Limit.bits() ? low(Sum, Spec.Limit.bits())
                                          : remainder(Sum, Spec.Modulus);
}

/// \p Spec with each coefficient that is a power of x written as that power.
/// The negative ones of a reflected field become a division by R.
static KernelSpec withPowers(KernelSpec Spec) {
  SmallVector<std::optional<int>> Exponents;
  for (const Term &T : Spec.Terms) {
    Exponents.push_back(binary::logarithm(T.Coefficient, Spec.Modulus));
    Spec.RBits = std::max<int>(Spec.RBits, -Exponents.back().value_or(0));
  }
  for (auto [T, Exponent] : zip_equal(Spec.Terms, Exponents))
    T.Coefficient = Exponent ? BigInt::powerOfTwo(Spec.RBits + *Exponent)
                             : T.Coefficient << Spec.RBits;
  return Spec;
}

Program binaryProgram(const KernelSpec &Spec, unsigned WordBits,
                      unsigned Price) {
  KernelSpec Plain = Spec;
  for (Term &T : Plain.Terms)
    T.Coefficient = binary::reduce(T.Coefficient, Spec.Modulus, Spec.RBits);
  Plain.RBits = 0;
  Prices Each;
  Each.Carryless = Price;
  std::optional<Program> Best;
  auto Try = [&](const KernelSpec &Way, bool ByWords) {
    Program P;
    P.WordBits = P.LimbBits = WordBits;
    P.Result = Polynomials(P, Price).run(Way, ByWords);
    if (!Best || P.cost(Each) < Best->cost(Each))
      Best = std::move(P);
  };
  Try(withPowers(Plain), /*ByWords=*/false);
  if (binary::degree(Spec.Modulus) <= 64 &&
      !takesBitsApart(withPowers(Plain), WordBits, Price))
    Try(Plain, /*ByWords=*/true);
  return std::move(*Best);
}

std::optional<Program> byteProgram(const KernelSpec &Spec) {
  if (binary::degree(Spec.Modulus) != 8 ||
      any_of(Spec.OperandMax, [](const BigInt &Max) { return Max.bits() > 8; }))
    return std::nullopt;
  Program P;
  P.WordBits = P.LimbBits = 8;
  Builder B(P);
  SmallVector<Number> Operands;
  for (const BigInt &Max : Spec.OperandMax)
    Operands.push_back(B.operand(Max));
  Word Sum = Zero, Tail = B.constant(Spec.Modulus.low(8).lowWord());
  for (const Term &T : Spec.Terms) {
    Word Product = Operands[T.Factors[0]].front();
    if (T.Factors.size() == 2)
      Product =
          B.multiplyInField(Product, Operands[T.Factors[1]].front(), Tail);
    if (BigInt Scale = binary::reduce(T.Coefficient, Spec.Modulus, Spec.RBits);
        Scale != 1)
      Product = B.multiplyInField(Product, B.constant(Scale.lowWord()), Tail);
    Sum = B.exclusiveOr(Sum, Product);
  }
  P.Result = {Sum};
  return P;
}

} // namespace modfold
