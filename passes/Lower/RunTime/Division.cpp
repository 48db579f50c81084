#include "modfold/Lower/RunTime/Division.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/RunTime/Product.h"
#include "modfold/Lower/RunTime/WordOperations.h"
#include "modfold/Target/Target.h"

using namespace llvm;

namespace modfold::dynamic {

/// The words of a DivisorTable. Normalized is the divisor shifted left until
/// its top bit is the top bit of a tile.
enum Field : unsigned { Words, Tiles, Shift, Reciprocal, Normalized };

/// A division is unrolled up to this many dividend words times divisor words.
static constexpr unsigned MaxUnrolledArea = 4;

Value *reciprocal(Emitter &B, Value *D) {
  // Newton's iteration from below for W^2 / (Top + 1), starting at two bits.
  // (Top + 1)(W + V) <= W^2 throughout, so Error is never negative.
  Value *Top = B.slice(D, 1, 1), *Start = B.CreateNot(Top), *V = Start;
  for (unsigned Correct = 2; Correct < B.WordBits; Correct *= 2) {
    Value *Ceiling = B.slice(B.multiply(2, Top, V, {V, B.number(-1)}), 1, 1);
    Value *Error = B.CreateSub(Start, Ceiling);
    Value *Gain = B.slice(B.multiply(2, V, Error), 1, 1);
    V = B.CreateAdd(B.CreateAdd(V, Error), Gain);
  }

  // What is left is below 16 D, so a few leading bits give the last step.
  Value *Left = B.CreateNot(B.multiply(3, D, V, {B.join(B.number(0), D)}));
  auto Leading = [&](Value *X, unsigned Dropped) {
    return B.CreateZExtOrTrunc(B.CreateLShr(X, Dropped), B.getInt32Ty());
  };
  Value *Estimate = B.CreateOr(Leading(V, B.WordBits - 6), 1 << 6);
  Value *Step = B.CreateMul(Leading(Left, 2 * B.WordBits - 5), Estimate);
  return B.CreateAdd(V, B.fit(B.CreateLShr(Step, 5 + 6), 1));
}

Division divideStep(Emitter &B, Value *U, Value *D, Value *Reciprocal) {
  assert(B.wordsOf(D) <= 2 && B.wordsOf(U) == B.wordsOf(D) + 1 &&
         "the quotient is one word");
  unsigned N = B.wordsOf(D);
  Value *Scaled =
      B.multiply(2, Reciprocal, B.slice(U, N, 1), {B.slice(U, N - 1, 2)});
  // Too small by at most two.
  Value *Guess = B.slice(Scaled, 1, 1);
  Value *Left = B.CreateSub(U, B.multiply(N + 1, D, Guess));
  auto [Once, Below] = B.subtract(Left, D);
  auto [Twice, BelowTwice] = B.subtract(Left, B.CreateShl(B.fit(D, N + 1), 1));

  Value *Missing = B.CreateSub(B.CreateSub(B.number(2), B.fit(Below, 1)),
                               B.fit(BelowTwice, 1));
  auto [Quotient, Overflow] = B.add(Guess, Missing);
  Value *Corrected = B.choose(BelowTwice, B.fit(Once, N), B.fit(Twice, N));
  return {B.choose(Overflow, B.number(-1), Quotient),
          B.choose(Below, B.fit(Left, N), Corrected)};
}

static Value *leadingZeros(Emitter &B, Value *Word) {
  return B.target().leadingZeros(B, B.CreateOr(Word, 1));
}

/// Writes the low \p Length words of In << Amount, and returns the next one.
static Value *shiftLeft(Emitter &B, Value *Out, Value *In, Value *Length,
                        Value *Amount) {
  auto Funnel = [&](Value *High, Value *Low) {
    return B.CreateIntrinsic(Intrinsic::fshl, High->getType(),
                             {High, Low, Amount});
  };
  Value *Zero = B.number(0);
  Values Last = B.loop(Zero, Length, {Zero}, [&](Value *I, Values &Previous) {
    Value *Word = B.load(B.at(In, I));
    B.store(B.at(Out, I), Funnel(Word, Previous[0]));
    Previous[0] = Word;
  });
  return Funnel(Zero, Last[0]);
}

/// Reads one word more than it writes.
static void shiftRight(Emitter &B, Value *Out, Value *In, Value *Length,
                       Value *Amount) {
  B.loop(B.number(0), Length, [&](Value *I) {
    Value *Place = B.at(In, I);
    Value *Low = B.load(Place), *High = B.load(B.at(Place, 1));
    B.store(B.at(Out, I), B.CreateIntrinsic(Intrinsic::fshr, Low->getType(),
                                            {High, Low, Amount}));
  });
}

static void definePrepare(Emitter &B, Tiling Shape, Value *Table, Value *D) {
  // No branch here: a zero word below the top one is secret.
  Value *Zero = B.number(0), *One = B.number(1);
  Value *Length = B.loop(
      Zero, B.number(Shape.words()), {One}, [&](Value *I, Values &Found) {
        Value *IsZero = B.CreateIsNull(B.load(B.at(D, I)));
        Found[0] = B.choose(IsZero, Found[0], B.CreateAdd(I, One));
      })[0];
  Length = B.disclose(Length);
  Value *Amount = leadingZeros(B, B.load(B.at(D, B.CreateSub(Length, One))));
  Value *Count = B.divideCount(Length, Shape.TileWords);
  Value *Start = B.at(Table, Normalized);
  Value *End = B.at(Start, Count, Shape.TileWords);
  B.store(Start, B.number(0, Shape.TileWords));
  shiftLeft(B, B.at(End, B.CreateSub(Zero, Length)), D, Length, Amount);

  B.store(B.at(Table, Words), Length);
  B.store(B.at(Table, Tiles), Count);
  B.store(B.at(Table, Shift), Amount);
  B.store(B.at(Table, Reciprocal),
          reciprocal(B, B.load(B.at(End, B.number(-2)), 2)));
}

static Value *constantTable(Emitter &B, Tiling Shape, const BigInt &D) {
  unsigned W = B.WordBits, Bits = std::max(D.bits(), 1U);
  unsigned Length = divideCeil(Bits, W);
  unsigned Count = divideCeil(Length, Shape.TileWords);
  unsigned PaddedBits = Count * Shape.TileWords * W;
  BigInt Shifted = D << (PaddedBits - Bits);
  Value *V = reciprocal(B, B.number(Shifted >> (PaddedBits - 2 * W), 2));
  BigInt Table = (BigInt(Length) << Words * W) + (BigInt(Count) << Tiles * W) +
                 (BigInt(Length * W - Bits) << Shift * W) +
                 (*constantValue(V) << Reciprocal * W) +
                 (Shifted << Normalized * W);
  unsigned Size = Normalized + Shape.words();
  return B.arrayOf(B.number(Table, Size), Size);
}

/// Replaces the low tiles of \p Window, which is below D * W, by their
/// remainder and returns the quotient.
static Value *divideWindow(Emitter &B, Value *Window, const TiledArray &D,
                           Value *Inverse) {
  unsigned N = D.TileWords;
  Value *Zero = B.number(0), *Back = B.number(-2);
  Value *Top = B.load(B.at(B.at(Window, D.Tiles, N), Back), 3);
  Value *Leading = B.load(B.at(D.at(B, D.Tiles), Back), 2);
  // Exact for the leading words, so too large by at most one for the whole.
  Value *Q = divideStep(B, Top, Leading, Inverse).Quotient;

  // Q * ~D + Q is -Q * D, plus Q in the top word.
  Value *Carry = B.loop(Zero, D.Tiles, {Q}, [&](Value *I, Values &State) {
    Value *Place = B.at(Window, I, N);
    Value *Total = B.multiply(N + 1, B.CreateNot(D.tile(B, I)), Q,
                              {B.load(Place, N), State[0]});
    B.store(Place, B.fit(Total, N));
    State[0] = B.slice(Total, N, 1);
  })[0];
  Value *Negative =
      B.bit(B.CreateSub(B.CreateAdd(B.slice(Top, 2, 1), Carry), Q), 0);

  B.loop(Zero, D.Tiles, {B.getFalse()}, [&](Value *I, Values &State) {
    Value *Place = B.at(Window, I, N);
    Value *Addend = B.choose(Negative, D.tile(B, I), B.number(0, N));
    auto [Sum, Out] = B.add(B.load(Place, N), Addend, State[0]);
    B.store(Place, Sum);
    State[0] = Out;
  });
  return B.CreateSub(Q, B.fit(Negative, 1));
}

static void defineDivide(Emitter &B, Tiling Shape, const Values &Arguments) {
  Value *Quotient = Arguments[0], *Remainder = Arguments[1];
  Value *Dividend = Arguments[2], *Length = Arguments[3], *Work = Arguments[5];
  DivisorTable Table = {Arguments[4], Shape};
  Value *Zero = B.number(0), *One = B.number(1);
  Value *DivisorWords = Table.words(B);
  Value *Amount = B.load(B.at(Table.Array, Shift));
  Value *Inverse = B.load(B.at(Table.Array, Reciprocal));
  TiledArray D = {B.at(Table.Array, Normalized), Shape.TileWords,
                  Table.tiles(B)};

  // Shift the dividend as far as the divisor was.
  Value *End = B.at(Work, D.Tiles, D.TileWords);
  Value *Shifted = B.at(End, B.CreateNeg(DivisorWords));
  B.store(Work, B.number(0, D.TileWords));
  B.store(B.at(Shifted, Length),
          shiftLeft(B, Shifted, Dividend, Length, Amount));

  // Each digit takes the place of the top word of its window.
  Value *Last = B.CreateSub(Length, DivisorWords);
  Value *Digits = B.CreateAdd(Last, One);
  B.loop(Zero, Digits, [&](Value *I) {
    Value *Place = B.CreateSub(Last, I);
    B.store(B.at(End, Place), divideWindow(B, B.at(Work, Place), D, Inverse));
  });

  B.when(B.CreateICmpNE(Quotient, Remainder), [&] {
    B.loop(Zero, Digits,
           [&](Value *I) { B.store(B.at(Quotient, I), B.load(B.at(End, I))); });
    B.clear(Quotient, Digits, Length);
  });
  B.store(End, Zero);
  shiftRight(B, Remainder, Shifted, DivisorWords, Amount);
  B.clear(Remainder, DivisorWords, B.number(Shape.words()));
}

Value *DivisorTable::words(Emitter &B) const {
  return B.disclose(B.load(B.at(Array, Words)));
}

Value *DivisorTable::tiles(Emitter &B) const {
  return Shape.Tiles == 1 ? B.number(1)
                          : B.disclose(B.load(B.at(Array, Tiles)));
}

void DivisorTable::divide(Emitter &B, Value *Quotient, Value *Remainder,
                          Value *Dividend, Value *Length,
                          unsigned MaxLength) const {
  B.callHelper("divide_" + Shape.str(),
               // On some targets null is a place in the frame.
               {Quotient ? Quotient : Remainder, Remainder, Dividend, Length,
                Array, B.allocate(MaxLength + Shape.TileWords)},
               [&](Emitter &B, const Values &A) { defineDivide(B, Shape, A); });
}

Division DivisorTable::divide(Emitter &B, Value *X, unsigned RemainderBits,
                              bool WantQuotient) const {
  unsigned Length =
      std::max<unsigned>(B.wordsOf(X), divideCeil(RemainderBits, B.WordBits));
  Value *Quotient = WantQuotient ? B.allocate(Length) : nullptr;
  Value *Remainder = B.allocate(Shape.words());
  divide(B, Quotient, Remainder, B.arrayOf(X, Length), B.number(Length),
         Length);
  return {Quotient ? B.result(Quotient, Length, widthOf(X)) : nullptr,
          B.result(Remainder, Shape.words(), RemainderBits)};
}

Tiling Divisor::shape() const {
  // A digit is estimated from two words.
  return Tiling(std::max(Setup.wordsOf(D), 2U));
}

DivisorTable Divisor::table() {
  Tiling Shape = shape();
  if (Table)
    return {Table, Shape};
  if (std::optional<BigInt> Constant = constantValue(D)) {
    Table = constantTable(Setup, Shape, *Constant);
  } else {
    Table = Setup.allocate(Normalized + Shape.words());
    Setup.callHelper("prepare_" + Shape.str(),
                     {Table, Setup.arrayOf(D, Shape.words())},
                     [&](Emitter &B, const Values &A) {
                       definePrepare(B, Shape, A[0], A[1]);
                     });
  }
  return {Table, Shape};
}

bool Divisor::staysInRegisters() const {
  return !Setup.target().inliningLimits().AllowsCalls &&
         widthOf(D) <= MaxUnrolledBits;
}

void Divisor::normalize() {
  Emitter &B = Setup;
  unsigned N = B.wordsOf(D);
  Value *Whole = B.fit(D, N);
  for (unsigned I = 0; I < N; ++I) {
    Value *Word = B.slice(Whole, I, 1), *Zeros = leadingZeros(B, Word);
    if (unsigned Above = N - 1 - I)
      Zeros = B.CreateAdd(Zeros, B.number(Above * B.WordBits));
    Amount = I ? B.choose(B.CreateIsNull(Word), Amount, Zeros) : Zeros;
  }
  Shifted = B.shift(Instruction::Shl, Whole, Amount);
  Inverse = reciprocal(B, N == 1 ? B.join(B.number(0), Shifted)
                                 : B.slice(Shifted, N - 2, 2));
}

/// Divides \p U, which is below Shifted * W, by Shifted.
Division Divisor::nextDigit(Emitter &B, Value *U) {
  unsigned N = B.wordsOf(D);
  if (N <= 2)
    return divideStep(B, U, Shifted, Inverse);
  // Exact for the leading words, so too large by at most one for the whole.
  Value *Q =
      divideStep(B, B.slice(U, N - 2, 3), B.slice(Shifted, N - 2, 2), Inverse)
          .Quotient;
  auto [Left, Negative] = B.subtract(U, B.multiply(N + 1, Shifted, Q));
  Value *Addend = B.choose(Negative, Shifted, B.number(0, N));
  return {B.CreateSub(Q, B.fit(Negative, 1)),
          B.add(B.fit(Left, N), Addend).first};
}

static bool isWorthUnrolling(unsigned DividendWords, unsigned DivisorWords) {
  return DivisorWords <= 2 && DividendWords * DivisorWords <= MaxUnrolledArea;
}

Division Divisor::divideInRegisters(Emitter &B, Value *X) {
  if (!Inverse)
    normalize();
  unsigned N = B.wordsOf(D), Length = B.wordsOf(X);
  Value *U = B.shift(Instruction::Shl, B.fit(X, Length + N), Amount);
  Value *Quotient = nullptr, *Left = B.slice(U, Length, N);
  if (isWorthUnrolling(Length, N)) {
    for (unsigned I = Length; I--;) {
      Division Step = nextDigit(B, B.join(B.slice(U, I, 1), Left));
      Quotient = Quotient ? B.join(Step.Quotient, Quotient) : Step.Quotient;
      Left = Step.Remainder;
    }
  } else {
    // The dividend moves up a word at a time, and the digits fill in below it.
    auto Round = [&](Value *, Values &State) {
      Value *Top = B.slice(State[0], Length - 1, 1);
      Division Step = nextDigit(B, B.join(Top, State[1]));
      State = {B.fit(B.join(Step.Quotient, State[0]), Length), Step.Remainder};
    };
    Values Last =
        B.loop(B.number(0), B.number(Length), {B.fit(U, Length), Left}, Round);
    Quotient = Last[0];
    Left = Last[1];
  }
  return {
      B.CreateTrunc(Quotient, X->getType()),
      B.CreateTrunc(B.shift(Instruction::LShr, Left, Amount), D->getType())};
}

/// The same steps as divideInRegisters, so its time is as fixed.
Division Divisor::divideInHelper(Emitter &B, Value *X) {
  unsigned Length = B.wordsOf(X), N = B.wordsOf(D);
  Value *Quotient = B.allocate(Length), *Remainder = B.allocate(N);
  B.callHelper("divide_short",
               {Quotient, Remainder, B.fit(X, Length), B.fit(D, N)},
               [](Emitter &B, const Values &A) {
                 Division Both = Divisor(B, A[3]).divideInRegisters(B, A[2]);
                 B.store(A[0], Both.Quotient);
                 B.store(A[1], Both.Remainder);
               });
  return {B.result(Quotient, Length, widthOf(X)),
          B.result(Remainder, N, widthOf(D))};
}

Value *Divisor::reduceRarely(Emitter &B, Value *X, Value *Y) {
  if (staysInRegisters())
    return B.fit(remainder(B, B.multiply(2, X, Y)), 1);
  if (!Inverse)
    normalize();
  Value *Out = B.allocate(1);
  B.callHelper("remainder_1",
               {Out, B.fit(X, 1), B.fit(Y, 1), Shifted, Amount, Inverse},
               [](Emitter &B, const Values &A) {
                 Divisor Same(B, A[3]);
                 Same.Shifted = A[3];
                 Same.Amount = A[4];
                 Same.Inverse = A[5];
                 B.store(A[0], Same.remainder(B, B.multiply(2, A[1], A[2])));
               });
  return B.load(Out);
}

Value *Divisor::reduceWord(Emitter &B, Value *X) {
  if (!Ratio)
    Ratio = divideInRegisters(Setup, Setup.number(-1)).Quotient;
  unsigned Bits = std::max(widthOf(X), widthOf(D)) <= 32 ? 32 : B.WordBits;
  Value *Rest =
      createWordOperation(B, word::Modular::Remainder, Bits,
                          {X, D, B.CreateLShr(Ratio, B.WordBits - Bits)});
  return B.CreateTrunc(Rest, D->getType());
}

Division Divisor::divide(Emitter &B, Value *X, bool WantQuotient,
                         bool MayInline) {
  if (std::optional<BigInt> C = constantValue(D); C && C->isPowerOfTwo()) {
    unsigned Exponent = C->trailingZeros();
    return {Exponent < widthOf(X) ? B.CreateLShr(X, Exponent)
                                  : constantOf(X->getType(), 0),
            B.CreateAnd(B.CreateZExtOrTrunc(X, D->getType()),
                        constantOf(D->getType(), *C - 1))};
  }
  unsigned N = B.wordsOf(D);
  if (N == 1 && B.wordsOf(X) == 1 && !WantQuotient)
    return {nullptr, reduceWord(B, X)};
  if (staysInRegisters())
    return divideInRegisters(B, X);
  if (isWorthUnrolling(B.wordsOf(X), N))
    return MayInline ? divideInRegisters(B, X) : divideInHelper(B, X);
  return table().divide(B, X, widthOf(D), WantQuotient);
}

} // namespace modfold::dynamic
