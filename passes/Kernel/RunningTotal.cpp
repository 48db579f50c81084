#include "modfold/Kernel/RunningTotal.h"

using namespace llvm;
using namespace modfold::word;

namespace modfold {

void RunningTotal::grow(const BigInt &Amount, unsigned Column) {
  Max += Amount << Column * B.wordBits();
  Length = B.wordsFor(Max);
  Top = Length ? (Max >> (Length - 1) * B.wordBits()).lowWord() : 0;
}

Place RunningTotal::place(unsigned Column) const {
  auto Allowed = [&](unsigned At) {
    return At + 1 < Length ? UINT64_MAX : At + 1 == Length ? Top : 0;
  };
  return {Id, Column, Allowed(Column), Allowed(Column + 1)};
}

/// Returns the carry.
Word RunningTotal::addWord(Word W, unsigned Column, Word Carry, bool Odd) {
  if (Column >= Words.size())
    return Zero;
  Word &Into = (Odd ? OddWords : Words)[Column];
  Pair Sum = B.add(Into, W, Carry, place(Column));
  Into = Sum.Low;
  return Sum.High;
}

Word RunningTotal::wordAt(unsigned Column) {
  if (Order != Scanning::PairedRows)
    return Words[Column];
  for (; Merged <= Column; ++Merged) {
    bool Odd = Merged % 2;
    Word Other = std::exchange((Odd ? Words : OddWords)[Merged], Zero);
    MergeCarry = addWord(Other, Merged, MergeCarry, Odd);
  }
  return (Column % 2 ? OddWords : Words)[Column];
}

Number RunningTotal::words() {
  Number Result;
  for (unsigned Column = 0; Column < Words.size(); ++Column)
    Result.push_back(wordAt(Column));
  return Result;
}

void RunningTotal::addChain(ArrayRef<Word> N, unsigned Column, Word Carry) {
  for (unsigned I = 0; I < N.size() || Carry != Zero; ++I)
    Carry = addWord(I < N.size() ? N[I] : Zero, Column + I, Carry);
}

void RunningTotal::add(ArrayRef<Word> N, unsigned Column, Word Carry) {
  grow(B.max(N) + B.max(Carry), Column);
  addChain(N, Column, Carry);
}

void RunningTotal::addInterleaved(const Row &R, unsigned Count) {
  Word LowCarry = Zero, HighCarry = addWord(R.Addend, R.Column, Zero);
  for (unsigned I = 0; I < Count || LowCarry != Zero || HighCarry != Zero;
       ++I) {
    unsigned Column = R.Column + I;
    Pair Product;
    if (I < Count)
      Product = B.multiply(R.Multiplier, R.Words[I], Zero, Zero, place(Column));
    LowCarry = addWord(Product.Low, Column, LowCarry);
    HighCarry = addWord(Product.High, Column + 1, HighCarry);
  }
}

/// Adds each X[i] * Y[i] at Column + 2i, in one chain.
void RunningTotal::addEndToEnd(ArrayRef<Word> X, ArrayRef<Word> Y,
                               unsigned Column) {
  bool Odd = Column % 2;
  Word Carry = Column == Merged ? std::exchange(MergeCarry, Zero) : Zero;
  for (auto [Left, Right] : zip_equal(X, Y)) {
    Pair Product = B.multiply(Left, Right, Zero, Zero, place(Column));
    Carry = addWord(Product.Low, Column++, Carry, Odd);
    Carry = addWord(Product.High, Column++, Carry, Odd);
  }
  // A top word cannot overflow, and this leaves the next product no addend.
  if (Column + 1 == Length && Column < Words.size() &&
      (Odd ? OddWords : Words)[Column] == Zero)
    Odd = !Odd;
  while (Carry != Zero)
    Carry = addWord(Zero, Column++, Carry, Odd);
}

void RunningTotal::addPaired(const Row &R, unsigned Count) {
  // The chain that takes the carry of a merge goes first, while it is a flag.
  // Otherwise the one that reaches the top word does.
  unsigned First = MergeCarry != Zero ? R.Column < Merged : (Count - 1) % 2;
  for (unsigned Start : {First, 1 - First}) {
    Number Factors;
    for (unsigned I = Start; I < Count; I += 2)
      Factors.push_back(R.Words[I]);
    if (!Factors.empty())
      addEndToEnd(Number(Factors.size(), R.Multiplier), Factors,
                  R.Column + Start);
  }
}

void RunningTotal::add(const Row &R) {
  if (R.Column >= Words.size())
    return;
  grow(B.max(R.Multiplier) * B.max(R.Words) + B.max(R.Addend), R.Column);
  unsigned Count = std::min(R.Words.size(), Words.size() - R.Column);
  if (Order == Scanning::PairedRows)
    return addPaired(R, Count);
  // The halves of products that are not neighbours never meet in a column.
  bool NeedsTwoChains =
      R.Addend != Zero ||
      std::adjacent_find(R.Words.begin(), R.Words.end(), [](Word X, Word Y) {
        return X != Zero && Y != Zero;
      }) != R.Words.end();
  if (Order == Scanning::InterleavedRows && NeedsTwoChains)
    return addInterleaved(R, Count);

  if (Order == Scanning::FusedRows) {
    Word Carry = R.Addend;
    for (unsigned I = 0, Column = R.Column; I < Count; ++I, ++Column) {
      Pair Sum = B.multiply(R.Multiplier, R.Words[I], Words[Column], Carry,
                            place(Column));
      Words[Column] = Sum.Low;
      Carry = Sum.High;
    }
    return addChain(Carry, R.Column + Count);
  }

  Number Lows, Highs = {R.Addend};
  for (unsigned I = 0; I < Count; ++I) {
    Pair Product =
        B.multiply(R.Multiplier, R.Words[I], Zero, Zero, place(R.Column + I));
    Lows.push_back(Product.Low);
    Highs.push_back(Product.High);
  }
  Lows.push_back(Zero);
  for (auto [Low, High] : zip_equal(Lows, Highs))
    if (Low == Zero)
      std::swap(Low, High);
  addChain(Lows, R.Column);
  addChain(Highs, R.Column);
}

void RunningTotal::addSquare(ArrayRef<Word> X, ArrayRef<Word> Cross) {
  add(Cross);
  grow(B.max(Cross), 0);
  for (auto [I, W] : enumerate(X))
    grow(B.max(W) * B.max(W), 2 * I);

  auto SquareAt = [&](unsigned Column) {
    Word W = Column / 2 < X.size() ? X[Column / 2] : Zero;
    return B.multiply(W, W, Zero, Zero, place(Column));
  };
  if (Order != Scanning::InterleavedRows) {
    addChain(Cross, 0);
    if (Order == Scanning::PairedRows)
      return addEndToEnd(X, X, 0);
    Number Squares;
    for (unsigned Column = 0; Column < Words.size(); Column += 2) {
      Pair Square = SquareAt(Column);
      Squares.append({Square.Low, Square.High});
    }
    return addChain(Squares, 0);
  }
  Word DoublingCarry = Zero, Carry = Zero;
  Pair Square;
  for (unsigned Column = 0; Column < Words.size(); ++Column) {
    if (Column % 2 == 0)
      Square = SquareAt(Column);
    DoublingCarry = addWord(Column < Cross.size() ? Cross[Column] : Zero,
                            Column, DoublingCarry);
    Carry = addWord(Column % 2 ? Square.High : Square.Low, Column, Carry);
  }
}

} // namespace modfold
