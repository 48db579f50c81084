#include "modfold/Lower/RunTime/Division.h"
#include "modfold/IR/Certificates.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Marks.h"
#include "modfold/Kernel/Division.h"
#include "modfold/Lower/RunTime/Product.h"

using namespace llvm;

namespace modfold::loops {

using List = WordBuilder::List;

Value *disclose(IRBuilderBase &B, Value *V) {
  return hasMarks(*B.GetInsertBlock()->getModule()) ? certify(B, V) : V;
}

/// Of the leading one or two words of \p D.
static Value *reciprocalOf(WordBuilder &W, List D) {
  WordValues Leading(D.take_back(2));
  return W.T.emit(W.B, word::reciprocalProgram(W.Bits, Leading.size()),
                  Leading)[0];
}

static BigInt reciprocalOf(const BigInt &D, unsigned Words, unsigned WordBits) {
  unsigned Leading = std::min(Words, 2U);
  return word::reciprocalProgram(WordBits, Leading)
      .run(D >> (Words - Leading) * WordBits);
}

/// Divides the leading words of \p U by those of \p D. For a longer D, the
/// digit that comes last is too large by at most one.
static WordValues divideLeading(WordBuilder &W, List U, List D,
                                Value *Reciprocal) {
  WordValues Leading(D.take_back(2));
  return W.T.emit(
      W.B, word::digitProgram(W.Bits, Leading.size()),
      {WordValues(U.take_back(Leading.size() + 1)), Leading, {Reciprocal}});
}

static Value *leadingZeros(WordBuilder &W, Value *Word) {
  return W.T.leadingZeros(W.B, W.B.CreateOr(Word, 1));
}

static Value *ifZero(WordBuilder &W, Value *Word, Value *Then, Value *Else) {
  return W.T.select(W.B, W.B.CreateIsNull(Word), Then, Else).front();
}

// In registers.

/// Shows the barrel which of its stages it can leave out.
static Value *shiftWithin(WordBuilder &W, Value *Amount, unsigned Words) {
  return W.B.CreateAnd(Amount, bit_ceil(Words * W.Bits) - 1);
}

WordValues prepareShort(WordBuilder &W, List D) {
  Value *Amount = nullptr;
  for (auto [Index, Word] : enumerate(D)) {
    Value *Zeros = W.B.CreateAdd(
        leadingZeros(W, Word),
        ConstantInt::get(W.Word, (D.size() - 1 - Index) * W.Bits));
    Amount = Index ? ifZero(W, Word, Amount, Zeros) : Zeros;
  }
  WordValues Shifted = W.shiftLeft(D, shiftWithin(W, Amount, D.size()));
  WordValues Table = {reciprocalOf(W, Shifted), Amount};
  Table.append(Shifted);
  return Table;
}

BigInt shortTableOf(const BigInt &D, unsigned Words, unsigned WordBits) {
  unsigned Amount = Words * WordBits - std::max(D.bits(), 1U);
  return (reciprocalOf(D << Amount, Words, WordBits)
          << ShortReciprocal * WordBits) +
         (BigInt(Amount) << ShortShift * WordBits) +
         (D << Amount << ShortHeader * WordBits);
}

/// The remainder of \p U, which is below D * W, and above it the digit.
static WordValues nextDigit(WordBuilder &W, List U, List D, Value *Reciprocal) {
  WordValues Step = divideLeading(W, U, D, Reciprocal);
  if (D.size() <= 2)
    return Step;
  WordValues Left =
      W.subtract(U, W.multiply(W.resize(D, U.size() * W.Bits), Step.back()));
  Value *Negative = Left.back();
  Left = W.add(List(Left).take_front(D.size()),
               W.T.select(W.B, Negative, D, WordValues(D.size(), W.Zero)));
  Left.push_back(W.B.CreateSub(Step.back(), Negative));
  return Left;
}

WordValues divideShort(WordBuilder &W, List X, List Table) {
  List D = Table.drop_front(ShortHeader);
  size_t N = D.size(), Length = X.size();
  Value *Amount = shiftWithin(W, Table[ShortShift], N);
  // The dividend moves up a word at a time, and the digits fill in below it.
  auto Round = [&](Value *, const LoopState &U) {
    WordValues Step =
        nextDigit(W, List(U).take_back(N + 1), D, Table[ShortReciprocal]);
    LoopState Next = {Step.pop_back_val()};
    Next.append(U.begin(), U.end() - N - 1);
    Next.append(Step.begin(), Step.end());
    return Next;
  };
  LoopState U(List(W.shiftLeft(W.resize(X, (Length + N) * W.Bits), Amount)));
  if (Length * N > MaxUnrolledArea)
    U = emitCountedLoop(W.B, ConstantInt::get(W.Word, Length), U, Round);
  else
    for (size_t Left = Length; Left; --Left)
      U = Round(nullptr, U);
  WordValues Both =
      W.shiftRight(List(U).take_back(N), Amount, W.Zero, N * W.Bits);
  Both.append(U.begin(), U.end() - N);
  return Both;
}

// In arrays.

/// Writes the low \p Length words of In << Amount, and returns the next one.
static Value *shiftLeft(ArrayBuilder &W, Value *Out, Value *In, Value *Length,
                        Value *Amount) {
  auto Funnel = [&](Value *High, Value *Low) {
    return W.B.CreateIntrinsic(W.Word, Intrinsic::fshl, {High, Low, Amount});
  };
  WordValues Last =
      W.loop(W.Zero, Length, {W.Zero}, [&](Value *I, WordValues &Previous) {
        Value *Word = W.word(In, I);
        W.store(W.at(Out, I), Funnel(Word, Previous[0]));
        Previous[0] = Word;
      });
  return Funnel(W.Zero, Last[0]);
}

/// Reads one word more than it writes.
static void shiftRight(ArrayBuilder &W, Value *Out, Value *In, Value *Length,
                       Value *Amount) {
  W.loop(W.Zero, Length, [&](Value *I) {
    WordValues Pair = W.load(W.at(In, I), 2);
    Value *Word = W.B.CreateIntrinsic(W.Word, Intrinsic::fshr,
                                      {Pair[1], Pair[0], Amount});
    W.store(W.at(Out, I), Word);
  });
}

void DivisorTable::prepare(ArrayBuilder &W, Value *D) const {
  IRBuilderBase &B = W.B;
  // No branch here: a zero word below the top one is secret.
  Value *One = W.number(1);
  Value *Length = W.loop(
      W.Zero, W.number(Shape.words()), {One}, [&](Value *I, WordValues &Found) {
        Value *Word = W.word(D, I);
        Found[0] = ifZero(W, Word, Found[0], B.CreateAdd(I, One));
      })[0];
  Length = disclose(B, Length);
  Value *Amount = leadingZeros(W, W.word(D, B.CreateSub(Length, One)));
  Value *Count = W.divideCount(Length, Shape.TileWords);
  Value *Start = W.address(Array, Header);
  Value *End = W.at(Start, Count, Shape.TileWords);
  W.store(Start, WordValues(Shape.TileWords, W.Zero));
  shiftLeft(W, W.at(End, B.CreateNeg(Length)), D, Length, Amount);
  W.store(Array, {Length, Count, Amount,
                  reciprocalOf(W, W.load(W.at(End, W.number(-2)), 2))});
}

BigInt tableOf(const BigInt &D, unsigned Words, unsigned WordBits) {
  unsigned Bits = std::max(D.bits(), 1U), Length = divideCeil(Bits, WordBits);
  unsigned TileWords = Tiling(Words).TileWords,
           Padded = alignTo(Length, TileWords);
  BigInt Table = D << (Padded * WordBits - Bits);
  for (const BigInt &Field :
       {reciprocalOf(Table, Padded, WordBits), BigInt(Length * WordBits - Bits),
        BigInt(Padded / TileWords), BigInt(Length)})
    Table = (Table << WordBits) + Field;
  return Table;
}

/// Replaces the low tiles of \p Window, which is below D * W, by their
/// remainder and returns the quotient.
static Value *divideWindow(ArrayBuilder &W, Value *Window, const TiledArray &D,
                           Value *Reciprocal) {
  IRBuilderBase &B = W.B;
  unsigned N = D.TileWords;
  WordValues Top = W.load(W.at(W.at(Window, D.Tiles, N), W.number(-2)), 3);
  Value *Q =
      divideLeading(W, Top, W.load(W.at(D.at(W, D.Tiles), W.number(-2)), 2),
                    Reciprocal)
          .back();

  // Q * ~D + Q is -Q * D, plus Q in the top word.
  Value *Carry =
      W.loop(W.Zero, D.Tiles, {Q}, [&](Value *I, WordValues &Carried) {
        Value *Place = W.at(Window, I, N);
        WordValues Flipped(
            map_range(D.tile(W, I), [&](Value *X) { return B.CreateNot(X); }));
        WordValues Total =
            W.product(N + 1, Flipped, Q, {W.load(Place, N), Carried});
        Carried = {Total.pop_back_val()};
        W.store(Place, Total);
      })[0];
  Value *Negative = B.CreateAnd(B.CreateSub(B.CreateAdd(Top[2], Carry), Q), 1);

  W.loop(W.Zero, D.Tiles, {W.Zero}, [&](Value *I, WordValues &Carried) {
    Value *Place = W.at(Window, I, N);
    WordValues Addend =
        W.T.select(B, Negative, D.tile(W, I), WordValues(N, W.Zero));
    W.store(Place, W.chain(W.load(Place, N), 1, Addend, Carried[0]));
  });
  return B.CreateSub(Q, Negative);
}

static void defineDivide(ArrayBuilder &W, Tiling Shape, List Arguments) {
  IRBuilderBase &B = W.B;
  Value *Quotient = Arguments[0], *Remainder = Arguments[1];
  Value *Dividend = Arguments[2], *Length = Arguments[3], *Work = Arguments[5];
  DivisorTable Table = {Arguments[4], Shape};
  Value *DivisorWords = Table.words(W);
  Value *Amount = W.word(Table.Array, W.number(Table.Shift));
  Value *Reciprocal = W.word(Table.Array, W.number(Table.Reciprocal));
  TiledArray D = {W.address(Table.Array, Table.Header), Shape.TileWords,
                  Table.tiles(W)};

  // Shift the dividend as far as the divisor was.
  Value *End = W.at(Work, D.Tiles, D.TileWords);
  Value *Shifted = W.at(End, B.CreateNeg(DivisorWords));
  W.store(Work, WordValues(D.TileWords, W.Zero));
  Value *Top = shiftLeft(W, Shifted, Dividend, Length, Amount);
  W.store(W.at(Shifted, Length), Top);

  // Each digit takes the place of the top word of its window.
  Value *Last = B.CreateSub(Length, DivisorWords);
  Value *Digits = B.CreateAdd(Last, W.number(1));
  W.loop(W.Zero, Digits, [&](Value *I) {
    Value *Place = B.CreateSub(Last, I);
    Value *Digit = divideWindow(W, W.at(Work, Place), D, Reciprocal);
    W.store(W.at(End, Place), Digit);
  });

  W.branch(
      B.CreateICmpEQ(Quotient, Remainder), [] {},
      [&] {
        W.loop(W.Zero, Digits, [&](Value *I) {
          Value *Digit = W.word(End, I);
          W.store(W.at(Quotient, I), Digit);
        });
        W.clear(Quotient, Digits, Length);
      });
  W.store(End, W.Zero);
  shiftRight(W, Remainder, Shifted, DivisorWords, Amount);
  W.clear(Remainder, DivisorWords, W.number(Shape.words()));
}

Value *DivisorTable::words(ArrayBuilder &W) const {
  return disclose(W.B, W.word(Array, W.number(Words)));
}

Value *DivisorTable::tiles(ArrayBuilder &W) const {
  return Shape.Tiles == 1 ? W.number(1)
                          : disclose(W.B, W.word(Array, W.number(Tiles)));
}

void DivisorTable::divide(ArrayBuilder &W, Value *Quotient, Value *Remainder,
                          Value *Dividend, Value *Length,
                          unsigned MaxLength) const {
  W.call("digits_" + Shape.str(),
         // On some targets null is a place in the frame.
         {Quotient ? Quotient : Remainder, Remainder, Dividend, Length, Array,
          W.allocate(MaxLength + Shape.TileWords)},
         [&](ArrayBuilder &W, List Arguments) {
           defineDivide(W, Shape, Arguments);
         });
}

} // namespace modfold::loops
