// Every recipe value is held in normalised limbs, below 2^LimbBits. A step adds
// its terms into columns, which may grow into the spare bits, and one pass of
// carries then normalises them.

#include "modfold/Kernel/ReducedRadix.h"
#include "modfold/Kernel/WordBuilder.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace modfold::word;

namespace modfold {
namespace {

/// A sum modulo 2^(LimbBits * size), as one word for each limb's place.
class Columns {
public:
  Columns(Builder &B, unsigned Size)
      : B(B), Bits(B.program().LimbBits),
        Mask(maskTrailingOnes<uint64_t>(Bits)),
        // subtract() adds two more limbs to a full column.
        Capacity((B.allOnes() >> 1) - 2 * Mask), Words(Size, Zero) {}

  void add(const Number &X) {
    for (auto [At, Limb] : enumerate(X))
      add(At, Limb);
  }

  void addProduct(const Number &X, const Number &Y) {
    for (auto [I, Left] : enumerate(X))
      for (auto [J, Right] : enumerate(Y))
        addProduct(I + J, Left, Right);
  }

  void addSquare(const Number &X) {
    for (auto [I, Limb] : enumerate(X)) {
      addProduct(2 * I, Limb, Limb);
      Word Twice = B.add(Limb, Limb).Low;
      for (unsigned J = I + 1; J < X.size(); ++J)
        addProduct(I + J, Twice, X[J]);
    }
  }

  /// Adds \p Constant - \p Other. Words are unsigned, so each column of Other
  /// is taken from its own maximum, and the constant makes up for that.
  void subtract(const Columns &Other, BigInt Constant) {
    for (auto [At, X] : enumerate(Other.Words))
      Constant -= B.max(X) << At * Bits;
    for (auto [At, X] : enumerate(Other.Words)) {
      uint64_t Limb = (Constant >> At * Bits).low(Bits).lowWord();
      add(At, B.subtract(B.constant(Limb + max(X)), X).Low);
    }
  }

  /// Adds the multiple of \p Modulus that clears column \p At, and returns the
  /// factor. \p Inverse is -1 / Modulus.
  Word cancel(unsigned At, const Number &Modulus, Word Inverse) {
    Word Factor = B.multiplyLimbs(Words[At], Inverse).Low;
    for (auto [J, Limb] : enumerate(Modulus))
      addProduct(At + J, Factor, Limb);
    carry(At);
    return Factor;
  }

  Number normalise(unsigned From = 0) {
    for (unsigned At = From; At < Words.size(); ++At)
      carry(At);
    return Number(drop_begin(Words, From));
  }

private:
  uint64_t max(Word X) const { return B.program().max(X); }

  void add(unsigned At, Word X) {
    if (At >= Words.size())
      return;
    makeRoom(At, max(X));
    Words[At] = B.add(Words[At], X).Low;
  }

  void addProduct(unsigned At, Word X, Word Y) {
    BigInt Product = B.max(X) * B.max(Y);
    if (At >= Words.size() || Product.isZero())
      return;
    // A product that fits in the column needs only one multiplication.
    if (Product.bits() + 2 < B.wordBits()) {
      makeRoom(At, Product.lowWord());
      Words[At] = B.multiply(X, Y, Words[At]).Low;
      return;
    }
    makeRoom(At, Mask);
    makeRoom(At + 1, (Product >> Bits).lowWord());
    accumulate(At, X, Y, Words[At]);
  }

  /// Sets column \p At to \p Addend plus the low limb of X * Y, and adds the
  /// rest to the next.
  void accumulate(unsigned At, Word X, Word Y, Word Addend) {
    bool IsTop = At + 1 == Words.size();
    Pair Sum = B.multiplyLimbs(X, Y, Addend, IsTop ? Zero : Words[At + 1]);
    Words[At] = Sum.Low;
    if (!IsTop)
      Words[At + 1] = Sum.High;
  }

  void carry(unsigned At) {
    if (max(Words[At]) <= Mask)
      return;
    makeRoom(At + 1, max(Words[At]) >> Bits);
    accumulate(At, Words[At], B.constant(1), Zero);
  }

  void makeRoom(unsigned At, uint64_t Amount) {
    if (At < Words.size() && max(Words[At]) + Amount > Capacity)
      carry(At);
  }

  Builder &B;
  unsigned Bits;
  uint64_t Mask, Capacity;
  Number Words;
};

class Representation {
public:
  Representation(const Recipe &R, Program &P, bool DoublesLimbs)
      : R(R), P(P), B(P), Bits(P.LimbBits), DoublesLimbs(DoublesLimbs) {}

  void run() {
    P.Values.resize(R.Ranges.size());
    for (unsigned I = 0; I < R.NumOperands; ++I)
      P.Values[I] = B.operand(R.Ranges[I].Max);
    for (auto [Index, S] : enumerate(R.Steps)) {
      B.beginStep(Index);
      switch (S.Op) {
      case Step::Sum:
        define(S.Out, sum(S.Terms, limbsOf(S.Out)).normalise());
        break;
      case Step::Montgomery:
        montgomery(S);
        break;
      case Step::Split:
        split(S);
        break;
      case Step::Difference:
        difference(S);
        break;
      }
    }
    P.Result = P.Values[R.Result];
    P.Result.resize(B.wordsFor(R.ResultMax), Zero);
  }

private:
  unsigned limbsOf(unsigned Value) const {
    return B.wordsFor(R.Ranges[Value].Max);
  }

  void define(unsigned Value, Number Limbs) {
    B.bound(Limbs, R.Ranges[Value].Max);
    P.Values[Value] = std::move(Limbs);
  }

  Columns sum(ArrayRef<Term> Terms, unsigned Size) {
    Columns Added(B, Size), Subtracted(B, Size);
    BigInt Constant;
    for (const Term &T : Terms) {
      if (T.Factors.empty()) {
        Constant += T.Coefficient;
        continue;
      }
      Columns &Side = T.Coefficient.isNegative() ? Subtracted : Added;
      const Number &X = P.Values[T.Factors.front()];
      if (T.Factors.size() == 1)
        Side.addProduct(X, B.constantNumber(T.Coefficient.abs()));
      else if (T.Factors[0] == T.Factors[1] && DoublesLimbs)
        Side.addSquare(X);
      else
        Side.addProduct(X, P.Values[T.Factors[1]]);
    }
    Added.subtract(Subtracted, Constant);
    return Added;
  }

  void montgomery(const Step &S) {
    unsigned Cancelled = S.Bits / Bits;
    Columns Total = sum(S.Terms, Cancelled + limbsOf(S.Out));
    Number Modulus = B.constantNumber(S.Constant), Factors;
    BigInt Radix = BigInt::powerOfTwo(Bits);
    Word Inverse =
        B.constant(inverseModulo(-S.Constant % Radix, Radix)->lowWord());
    for (unsigned At = 0; At < Cancelled; ++At)
      Factors.push_back(Total.cancel(At, Modulus, Inverse));
    define(S.Out, Total.normalise(Cancelled));
    define(S.Aux, Factors);
  }

  void split(const Step &S) {
    Number X = P.Values[S.X], High;
    unsigned Whole = S.Bits / Bits, Shift = S.Bits % Bits;
    X.resize(std::max<size_t>(X.size(), Whole) + 1, Zero);
    Number Low(X.begin(), X.begin() + Whole);
    Word Scale = B.constant(uint64_t(1) << (Bits - Shift));
    Low.push_back(B.lowBits(X[Whole], Shift));
    for (unsigned At = Whole; At + 1 < X.size(); ++At)
      High.push_back(B.multiply(B.lowBits(X[At + 1], Shift), Scale,
                                B.extract(X[At], Zero, Shift))
                         .Low);
    define(S.Out, Low);
    define(S.Aux, High);
  }

  void difference(const Step &S) {
    unsigned Size = std::max({limbsOf(S.X), limbsOf(S.Y), limbsOf(S.Out)});
    Number X = P.Values[S.X], Complement = P.Values[S.Y];
    X.resize(Size, Zero);
    Complement.resize(Size, Zero);
    Word One = B.constant(1);
    for (Word &Limb : Complement)
      Limb = B.subtract(B.constant(maskTrailingOnes<uint64_t>(Bits)), Limb).Low;
    // X + ~Y + 1 carries out of the top unless X < Y.
    Columns Total(B, Size + 1);
    Total.add(Complement);
    Total.add({One});
    Total.add(X);
    Number Out = Total.normalise();
    Word Borrow = B.subtract(One, Out.back()).Low;
    Out.truncate(limbsOf(S.Out));
    define(S.Aux, {Borrow});

    if (S.Z ? S.Z == S.Y : R.Ranges[S.Y] == Interval::point(S.Constant)) {
      for (auto [Limb, Original] : zip(Out, X))
        Limb = B.select(Borrow, Original, Limb);
      return define(S.Out, Out);
    }
    Number Correction = S.Z ? P.Values[*S.Z] : B.constantNumber(S.Constant);
    for (Word &Limb : Correction)
      Limb = B.select(Borrow, Limb, Zero);
    Columns Corrected(B, Out.size());
    Corrected.add(Out);
    Corrected.add(Correction);
    define(S.Out, Corrected.normalise());
  }

  const Recipe &R;
  Program &P;
  Builder B;
  unsigned Bits;
  bool DoublesLimbs;
};

} // namespace

Program reducedRadix(const Recipe &R, unsigned WordBits, unsigned LimbBits,
                     bool DoublesLimbs) {
  Program P;
  P.WordBits = WordBits;
  P.LimbBits = LimbBits;
  Representation(R, P, DoublesLimbs).run();
  return P;
}

} // namespace modfold
