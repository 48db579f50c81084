#include "modfold/Lower/RunTime/Residues.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/RunTime/IFMA.h"
#include "modfold/Lower/RunTime/Montgomery.h"
#include "modfold/Lower/RunTime/WordOperations.h"
#include "modfold/Math/Modulus.h"
#include "modfold/Target/Target.h"

using namespace llvm;

namespace modfold::dynamic {

/// Above this, a call costs little beside the multiplication.
static constexpr unsigned MaxInlineWords = 4;

/// Longer coefficients are multiplied in, and shorter ones made by doubling.
static constexpr unsigned MaxDoublings = 4;

/// The parameters of the helpers that multiply and reduce.
enum Parameter {
  OutArray,
  ModulusArray,
  TableArray,
  InverseDigit,
  Left,
  Right
};

Residues::Residues(Emitter &Setup, Value *Modulus)
    : Setup(Setup), Bits(widthOf(Modulus)), Shape(Setup.wordsOf(Modulus)),
      ByM(Setup, Modulus),
      Kind(Shape.Tiles == 1 || ByM.staysInRegisters() ? Form::Unrolled
           : ifma::isProfitable(Setup, Shape.words()) ? Form::Vector
                                                      : Form::Tiled),
      RadixBits(Bits <= 32 ? 32 : Shape.words() * Setup.WordBits),
      M(Setup.fit(Modulus, Shape.words())),
      IsOdd(Setup.disclose(Setup.bit(Setup.fit(M, 1), 0))),
      Inverse(montgomeryInverse(Setup, M)) {
  Description = describe();
}

bool Residues::inlinesProducts() const {
  return Shape.words() <= MaxInlineWords || ByM.staysInRegisters();
}

Value *Residues::radixBits(Emitter &B, Value *ModulusWords) const {
  if (Kind == Form::Unrolled)
    return B.number(RadixBits);
  auto RoundUp = [&](Value *Count, unsigned Unit) {
    return B.CreateMul(B.divideCount(Count, Unit), B.number(Unit));
  };
  Value *W = B.number(B.WordBits);
  return Kind == Form::Tiled
             ? B.CreateMul(RoundUp(ModulusWords, Shape.TileWords), W)
             : RoundUp(B.CreateMul(ModulusWords, W), ifma::LimbBits);
}

Value *Residues::computeRadixSquared() {
  Emitter &B = Setup;
  unsigned N = Shape.words();
  if (std::optional<BigInt> Known = constantValue(M)) {
    if (!Known->isOdd())
      return B.number(1, N);
    Value *Length = B.number(divideCeil(Known->bits(), B.WordBits));
    unsigned Exponent = constantValue(radixBits(B, Length))->lowWord();
    return B.number(BigInt::powerOfTwo(2 * Exponent) % *Known, N);
  }
  if (Kind == Form::Unrolled) {
    // R^2 - M is a word shorter than R^2.
    Value *Square = ByM.remainder(
        B, B.CreateNeg(B.CreateZExt(M, B.getIntNTy(2 * RadixBits))));
    return B.choose(IsOdd, B.fit(Square, N), B.number(1, N));
  }

  Value *Out = B.allocate(N);
  auto Define = [&](Emitter &B, const Values &A) {
    DivisorTable Table = {A[1], Shape};
    Value *Twice = B.CreateShl(radixBits(B, Table.words(B)), 1);
    Value *Length =
        B.CreateAdd(B.CreateLShr(Twice, Log2_32(B.WordBits)), B.number(1));
    Value *Exponent = B.CreateMul(Twice, A[2]);
    // R exceeds the padded modulus by less than a word.
    unsigned MaxLength = 2 * N + 2;
    Value *Power = B.allocate(MaxLength);
    B.clear(Power, B.number(0), Length);
    B.store(B.at(Power, B.CreateLShr(Exponent, Log2_32(B.WordBits))),
            B.CreateShl(B.number(1), B.CreateAnd(Exponent, B.WordBits - 1)));
    Table.divide(B, nullptr, A[0], Power, Length, MaxLength);
  };
  B.callHelper("radix_" + Shape.str(),
               {Out, ByM.table().Array, B.fit(IsOdd, 1)}, Define);
  return B.result(Out, N, Bits);
}

/// Reduces a product that is held in a value. \p Remainder gets a copy of it,
/// so that the product is stored only on the path that divides.
static Value *reduce(Emitter &B, Value *Product, Value *M, Value *IsOdd,
                     Value *Inverse, function_ref<Value *(Value *)> Remainder) {
  return B.branch(
      IsOdd, [&] { return montgomeryReduce(B, Product, M, Inverse); },
      [&] { return B.fit(Remainder(B.CreateFreeze(Product)), B.wordsOf(M)); });
}

/// Reduces the product in A[Left], which has twice the modulus's tiles.
void Residues::reduceTiles(Emitter &B, const Values &A) const {
  DivisorTable Table = {A[TableArray], Shape};
  TiledArray Modulus = {A[ModulusArray], Shape.TileWords, Table.tiles(B)};
  auto Montgomery = [&] {
    montgomeryReduce(B, A[OutArray], A[Left], Modulus, A[InverseDigit]);
    B.clear(A[OutArray], Modulus.Tiles, B.number(Shape.Tiles), Shape.TileWords);
    return nullptr;
  };
  auto Divide = [&] {
    Value *Length = B.CreateShl(Table.words(B), 1);
    Table.divide(B, nullptr, A[OutArray], A[Left], Length, 2 * Shape.words());
    return nullptr;
  };
  // The vector form has dealt with an odd modulus already.
  Value *Odd = Kind == Form::Vector
                   ? B.getFalse()
                   : B.disclose(B.bit(B.load(Modulus.Array), 0));
  B.branch(Odd, Montgomery, Divide);
}

void Residues::defineMultiply(Emitter &B, const Values &A, bool Square) const {
  unsigned N = Shape.words();
  DivisorTable Table = {A[TableArray], ByM.shape()};
  Value *Odd = B.disclose(B.bit(B.load(A[ModulusArray]), 0));
  Value *X = A[Left], *Y = Square ? X : A[Right];

  if (Kind == Form::Unrolled) {
    Value *First = B.load(X, N);
    Value *Product = B.multiply(2 * N, First, Square ? First : B.load(Y, N));
    auto Remainder = [&](Value *Dividend) {
      return Table.divide(B, Dividend, N * B.WordBits, false).Remainder;
    };
    B.store(A[OutArray], reduce(B, Product, B.load(A[ModulusArray], N), Odd,
                                A[InverseDigit], Remainder));
    return;
  }

  auto InVectors = [&] {
    Value *Length = B.CreateMul(Table.words(B), B.number(B.WordBits));
    ifma::multiply(B, A[OutArray], X, Y, A[ModulusArray], N,
                   B.divideCount(Length, ifma::LimbBits), A[InverseDigit]);
    return nullptr;
  };
  auto InTiles = [&] {
    Value *Product = B.allocate(2 * N), *Tiles = Table.tiles(B);
    multiplyArrays(B, Product, {X, Shape.TileWords, Tiles},
                   {Y, Shape.TileWords, Tiles});
    Values Arguments(ArrayRef<Value *>(A).take_front(Left));
    Arguments.push_back(Product);
    B.callHelper("reduce_" + Shape.str(), Arguments,
                 [&](Emitter &B, const Values &A) { reduceTiles(B, A); });
    return nullptr;
  };
  B.branch(Kind == Form::Vector ? Odd : B.getFalse(), InVectors, InTiles);
}

Value *Residues::multiply(Emitter &B, Value *X, Value *Y, bool MayInline) {
  unsigned N = Shape.words();
  if (isOneWord() && (MayInline || RadixBits < B.WordBits)) {
    auto Montgomery = [&] {
      return createWordOperation(B, word::Modular::Product, RadixBits,
                                 {X, Y, M, Inverse});
    };
    auto Divide = [&] {
      if (RadixBits == B.WordBits)
        return ByM.reduceRarely(B, X, Y);
      return B.CreateZExt(ByM.remainder(B, B.multiply(1, X, Y)),
                          B.getInt32Ty());
    };
    return B.branch(IsOdd, Montgomery, Divide);
  }
  if (MayInline && inlinesProducts()) {
    Value *Product = B.multiply(2 * N, X, Y);
    return reduce(B, Product, M, IsOdd, Inverse,
                  [&](Value *Dividend) { return ByM.remainder(B, Dividend); });
  }

  bool Square = X == Y && Kind != Form::Vector;
  Value *Out = B.allocate(N);
  Values Arguments = {Out, B.arrayOf(M, N), ByM.table().Array, Inverse,
                      B.arrayOf(X, N)};
  if (!Square)
    Arguments.push_back(B.arrayOf(Y, N));
  B.callHelper(
      (Square ? "modsquare_" : "modmultiply_") + Shape.str(), Arguments,
      [&](Emitter &B, const Values &A) { defineMultiply(B, A, Square); });
  return B.result(Out, N, Bits);
}

Value *Residues::addOrSubtract(Emitter &B, bool Adds, Value *X, Value *Y,
                               bool MayInline) {
  unsigned N = Shape.words();
  if (isOneWord())
    return createWordOperation(
        B, Adds ? word::Modular::Add : word::Modular::Subtract, RadixBits,
        {X, Y, M});
  if (MayInline && Kind == Form::Unrolled)
    return Adds ? addModulo(B, X, Y, M)
                : subtractModulo(B, B.fit(X, N), B.fit(Y, N), M);

  auto Define = [&](Emitter &B, const Values &A) {
    TiledArray Modulus = {A[3], Shape.TileWords, B.number(Shape.Tiles)};
    if (Adds)
      addModulo(B, A[0], A[1], A[2], Modulus, B.allocate(N));
    else
      subtractModulo(B, A[0], A[1], A[2], Modulus, B.allocate(N));
  };
  Value *Out = B.allocate(N);
  B.callHelper((Adds ? "modadd_" : "modsubtract_") + Shape.str(),
               {Out, B.arrayOf(X, N), B.arrayOf(Y, N), B.arrayOf(M, N)},
               Define);
  return B.result(Out, N, Bits);
}

Value *Residues::enter(Emitter &B, Value *X, bool MayInline) {
  // The unrolled form takes any factor below R, and the others only residues.
  X = narrow(B, X);
  if (Kind != Form::Unrolled || widthOf(X) > RadixBits)
    X = ByM.remainder(B, X);
  return IsOdd == B.getFalse() && Kind != Form::Unrolled
             ? X
             : multiply(B, X, RadixSquared, MayInline);
}

std::string Residues::describe() const {
  std::optional<BigInt> Known = constantValue(M);
  std::string Method =
      !Known ? "a run-time modulus by montgomery, or by division if it is even,"
             : readable(*Known) +
                   (Known->isOdd() ? " by montgomery" : " by division");
  unsigned LimbBits = Kind == Form::Vector ? ifma::LimbBits : Setup.WordBits;
  return "reduced modulo " + Method +
         describeLimbs(Bits, LimbBits,
                       Kind == Form::Vector ? "AVX-512 IFMA"
                                            : Setup.target().name());
}

Value *Residues::trim(Emitter &B, Value *X) const {
  return B.CreateZExtOrTrunc(X, B.getIntNTy(Bits));
}

void Residues::prepareConstants(const RingOp &Sum, Inlining May) {
  for (const Term &T : Sum.Terms) {
    BigInt Size = T.Coefficient.abs();
    bool TimesR = T.TimesR || !T.Factors.empty();
    bool IsDoubled = !T.Factors.empty() && Size.bits() <= MaxDoublings + 1;
    if (!RadixSquared && (IsDoubled ? T.TimesR : TimesR))
      RadixSquared = computeRadixSquared();
    if (IsDoubled || Constants.count({Size, TimesR}))
      continue;
    Value *X = constantOf(Setup.getIntNTy(std::max(Size.bits(), 1U)), Size);
    Constants[{Size, TimesR}] =
        trim(Setup,
             TimesR ? enter(Setup, X, May.Products) : ByM.remainder(Setup, X));
  }
}

/// The factors of a term, fit for a product. A lone one is paired with 1.
std::pair<Value *, Value *> Residues::factors(Emitter &B, const RingOp &Sum,
                                              const Term &T,
                                              ArrayRef<Value *> Operands) {
  // Beside a residue, the unrolled form multiplies by anything below R.
  bool HasRoom = Kind == Form::Unrolled && T.Factors.size() == 2;
  auto Factor = [&](unsigned Index) {
    Value *X = Operands[Index];
    if (Sum.Operands[Index].Bound == Format::Least)
      return trim(B, X);
    X = narrow(B, X);
    return widthOf(X) <= RadixBits && std::exchange(HasRoom, false)
               ? X
               : ByM.remainder(B, X);
  };
  Value *X = Factor(T.Factors[0]);
  if (T.Factors.size() == 1)
    return {X, B.getTrue()};
  bool IsSquare = T.Factors[0] == T.Factors[1] &&
                  Sum.Operands[T.Factors[0]].Bound == Format::Least;
  return {X, IsSquare ? X : Factor(T.Factors[1])};
}

/// Adds up the products at double length, and reduces once. The high half of
/// the total is kept below M, as the reduction needs.
Value *Residues::sumOfProducts(Emitter &B, const RingOp &Sum,
                               ArrayRef<const Term *> Products,
                               ArrayRef<Value *> Operands) {
  unsigned N = Shape.words();
  Value *Total = B.number(0, 2 * N);
  for (const Term *T : Products) {
    auto [X, Y] = factors(B, Sum, *T, Operands);
    Value *Product = B.multiply(2 * N, X, Y);
    bool Adds = !T->Coefficient.isNegative();
    if (Adds && T == Products.front()) {
      Total = Product;
      continue;
    }
    Value *Low = B.fit(Total, N), *Next = B.fit(Product, N);
    auto [NewLow, Carry] = Adds ? B.add(Low, Next) : B.subtract(Low, Next);
    Value *Old = B.slice(Total, N, N);
    Value *High = B.CreateAdd(B.slice(Product, N, N), B.fit(Carry, N));
    Total = B.join(NewLow, Adds ? addModulo(B, Old, High, M)
                                : subtractModulo(B, Old, High, M));
  }
  return reduce(B, Total, M, IsOdd, Inverse,
                [&](Value *Dividend) { return ByM.remainder(B, Dividend); });
}

/// The term without its sign.
Value *Residues::term(Emitter &B, const RingOp &Sum, const Term &T,
                      ArrayRef<Value *> Operands, Inlining May) {
  BigInt Size = T.Coefficient.abs();
  if (T.Factors.empty())
    return Constants.at({Size, T.TimesR});
  auto [X, Y] =
      T.TimesR ? std::pair<Value *, Value *>(
                     enter(B, Operands[T.Factors[0]], May.Products), nullptr)
               : factors(B, Sum, T, Operands);
  if (T.OverR)
    X = multiply(B, X, Y, May.Products);
  X = trim(B, X);

  if (Size.bits() > MaxDoublings + 1)
    return trim(B, multiply(B, X, Constants.at({Size, true}), May.Products));
  Value *Total = X;
  for (unsigned Bit = Size.bits() - 1; Bit--;) {
    Total =
        trim(B, addOrSubtract(B, /*Adds=*/true, Total, Total, May.Additions));
    if ((Size >> Bit).isOdd())
      Total = trim(B, addOrSubtract(B, /*Adds=*/true, Total, X, May.Additions));
  }
  return Total;
}

Value *Residues::emit(Emitter &B, const RingOp &Sum, ArrayRef<Value *> Operands,
                      Inlining May) {
  Value *Zero = B.getIntN(Bits, 0), *Total = Zero;
  SmallVector<const Term *> Shared;
  if (May.Products && inlinesProducts() && RadixBits >= B.WordBits)
    for (bool Adds : {true, false})
      for (const Term &T : Sum.Terms)
        if (T.OverR && T.Factors.size() == 2 &&
            T.Coefficient == (Adds ? 1 : -1))
          Shared.push_back(&T);
  if (Shared.size() > 1)
    Total = trim(B, sumOfProducts(B, Sum, Shared, Operands));
  else
    Shared.clear();

  for (bool Adds : {true, false})
    for (const Term &T : Sum.Terms) {
      if (T.Coefficient.isZero() || T.Coefficient.isNegative() == Adds ||
          is_contained(Shared, &T))
        continue;
      Value *X = term(B, Sum, T, Operands, May);
      Total = Adds && Total == Zero
                  ? X
                  : trim(B, addOrSubtract(B, Adds, Total, X, May.Additions));
    }
  return Total;
}

} // namespace modfold::dynamic
