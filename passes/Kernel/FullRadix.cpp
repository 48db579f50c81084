// A sum is cut into rows, each a word times a number, and addends, which need
// no multiplication. Rows are added lowest first, so only a short window of the
// total is ever changing, and a Montgomery step slots its own rows in between.

#include "modfold/Kernel/FullRadix.h"
#include "modfold/Kernel/RunningTotal.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace modfold::word;

namespace modfold {
namespace {

/// Words * B^Column.
struct Addend {
  Number Words;
  unsigned Column = 0;
  unsigned end() const { return Column + Words.size(); }
};

Word wordAt(ArrayRef<Word> N, unsigned Index) {
  return Index < N.size() ? N[Index] : Zero;
}

/// \p N if \p Bit is set, and otherwise zero.
Number masked(Builder &B, Word Bit, ArrayRef<Word> N) {
  Number Result;
  for (auto [Index, W] : enumerate(N))
    Result.push_back(Index && W == N[Index - 1] ? Result.back()
                                                : B.select(Bit, W, Zero));
  return Result;
}

/// Collects pieces that are not negative, and adds them up modulo B^Size.
class Summation {
public:
  Summation(Builder &B, unsigned Size, Scanning Order)
      : B(B), Size(Size), Order(Order), Rows(Size), Total(B, Size, Order) {}

  void addMultiple(const Number &X, const BigInt &Factor);
  void addProduct(const Number &X, const Number &Y);
  void addSquare(const Number &X);

  /// Removes an addend that is 0 or 1, to be a chain's first carry.
  Word takeBit();
  Number finish();
  /// Also adds the multiple Q * \p Modulus that clears the low \p Count words.
  Number finishCancelling(const BigInt &Modulus, unsigned Count, Number &Q);

private:
  void addRow(Word Multiplier, ArrayRef<Word> Words, unsigned Column);
  void addRowsAt(unsigned Column);
  bool rideOnRows(const Addend &A);

  Builder &B;
  unsigned Size;
  Scanning Order;
  /// Those still to be added, by column.
  std::vector<SmallVector<Row, 1>> Rows;
  SmallVector<Addend, 2> Addends;
  RunningTotal Total;
};

void Summation::addRow(Word Multiplier, ArrayRef<Word> Words, unsigned Column) {
  for (; !Words.empty() && Words.front() == Zero; ++Column)
    Words = Words.drop_front();
  if (Multiplier == Zero || Words.empty() || Column >= Size)
    return;
  if (Order != Scanning::Columns || Words.size() == 1)
    return Rows[Column].push_back({Multiplier, Number(Words), Column});
  for (auto [Index, W] : enumerate(Words))
    addRow(Multiplier, W, Column + Index);
}

void Summation::addRowsAt(unsigned Column) {
  for (const Row &R : Rows[Column])
    Total.add(R);
  Rows[Column].clear();
}

void Summation::addProduct(const Number &X, const Number &Y) {
  const Program &P = B.program();
  auto NumRows = [&](const Number &N) {
    return count_if(N, [&](Word W) { return P.max(W) > 1; });
  };
  bool Swap = NumRows(Y) < NumRows(X);
  for (auto [Column, W] : enumerate(Swap ? Y : X)) {
    const Number &Other = Swap ? X : Y;
    if (P.max(W) == 1)
      Addends.push_back({masked(B, W, Other), unsigned(Column)});
    else
      addRow(W, Other, Column);
  }
}

void Summation::addMultiple(const Number &X, const BigInt &Factor) {
  if (Factor.isZero())
    return;
  unsigned Column = Factor.trailingZeros() / B.wordBits();
  BigInt Rest = Factor >> Column * B.wordBits();
  if (Rest <= 2 || (Rest == 3 && X.size() > 1 && Order == Scanning::Columns)) {
    Addends.append(Rest.lowWord(), {X, Column});
  } else if (Rest == 4 && X.size() > 2 && Order == Scanning::InterleavedRows) {
    // Two doublings are quicker than a shift across words.
    Summation Twice(B, std::min<unsigned>(Size, B.wordsFor(B.max(X) * 2)),
                    Order);
    Twice.addMultiple(X, 2);
    addMultiple(Twice.finish(), Factor >> 1);
  } else if (Rest.isPowerOfTwo()) {
    unsigned Shift = B.wordBits() - Rest.trailingZeros();
    Number Shifted;
    for (unsigned I = 0; I <= X.size(); ++I)
      Shifted.push_back(B.extract(I ? X[I - 1] : Zero, wordAt(X, I), Shift));
    Addends.push_back({Shifted, Column});
  } else {
    addProduct(B.constantNumber(Factor), X);
  }
}

void Summation::addSquare(const Number &X) {
  unsigned Length = std::min<unsigned>(Size, 2 * X.size());
  Summation Cross(B, Length, Order);
  for (auto [I, W] : enumerate(X))
    Cross.addRow(W, ArrayRef(X).drop_front(I + 1), 2 * I + 1);
  Number CrossWords = Cross.finish();
  RunningTotal Square(B, Size, Order);
  Square.addSquare(X, CrossWords);
  Addends.push_back({Square.words()});
}

/// Each row has room for one more word, at its lowest column.
bool Summation::rideOnRows(const Addend &A) {
  auto HasRoom = [&](unsigned Column) {
    return !Rows[Column].empty() && Rows[Column].front().Addend == Zero;
  };
  if (A.end() > Size || !all_of(seq(A.Column, A.end()), HasRoom))
    return false;
  for (auto [Index, W] : enumerate(A.Words))
    Rows[A.Column + Index].front().Addend = W;
  return true;
}

Word Summation::takeBit() {
  auto *Bit = find_if(Addends, [&](const Addend &A) {
    return !A.Column && A.Words.size() == 1 && B.program().max(A.Words[0]) == 1;
  });
  if (Bit == Addends.end())
    return Zero;
  Word W = Bit->Words[0];
  Addends.erase(Bit);
  return W;
}

Number Summation::finish() {
  // An addend is a free start for the total, unless it reaches so far above the
  // first row that every row's carries would have to ripple through it.
  auto First = find_if(Rows, [](auto &List) { return !List.empty(); });
  if (First != Rows.end() && Order != Scanning::Columns) {
    unsigned Reach = First->front().Column + First->front().Words.size() + 1;
    auto *Start =
        find_if(Addends, [&](const Addend &A) { return A.end() <= Reach; });
    if (Start != Addends.end()) {
      Total.add(Start->Words, Start->Column);
      Addends.erase(Start);
    }
    if (Order != Scanning::PairedRows)
      erase_if(Addends, [&](const Addend &A) { return rideOnRows(A); });
  }
  for (unsigned Column = 0; Column < Size; ++Column)
    addRowsAt(Column);
  sort(Addends, [](const Addend &X, const Addend &Y) {
    return X.end() != Y.end() ? X.end() < Y.end() : X.Words < Y.Words;
  });
  Word Carry = takeBit();
  for (const Addend &A : Addends) {
    bool TakesCarry = &A == &Addends.back() && !A.Column;
    Total.add(A.Words, A.Column,
              TakesCarry ? std::exchange(Carry, Zero) : Zero);
  }
  Total.add({}, 0, Carry);
  return Total.words();
}

Number Summation::finishCancelling(const BigInt &Modulus, unsigned Count,
                                   Number &Q) {
  Summation Linear(B, Size, Order);
  Linear.Addends = std::move(Addends);
  Number Start = Linear.finish();
  Addends = {{Number(drop_begin(Start, Count)), Count}};
  if (Order != Scanning::Columns)
    Total.add(ArrayRef(Start).take_front(Count));

  // Newton's iteration doubles the number of correct bits, from three.
  uint64_t Inverse = Modulus.lowWord();
  for (unsigned Bits = 3; Bits < B.wordBits(); Bits *= 2)
    Inverse *= 2 - Inverse * Modulus.lowWord();
  Inverse &= B.allOnes();
  // If M = -1 (mod B) then q is the low word itself, and q * M = q * (M + 1) -
  // q clears it with no work. Each further word of ones becomes a zero.
  bool MinusOne = Inverse == B.allOnes();
  Number Multiple = B.constantNumber(MinusOne ? Modulus + 1 : Modulus);

  for (unsigned Column = 0; Column < Count; ++Column) {
    if (Order == Scanning::Columns)
      Total.add(Start[Column], Column);
    addRowsAt(Column);
    Word Low = Total.wordAt(Column);
    Q.push_back(Inverse == 1
                    ? B.subtract(Zero, Low).Low
                    : B.multiply(Low, B.constant(-Inverse & B.allOnes())).Low);
    addRow(Q.back(), Multiple, Column);
    addRowsAt(Column);
  }
  for (unsigned Column = Count; Column < Size; ++Column)
    addRowsAt(Column);
  return Number(drop_begin(finish(), Count));
}

class Representer {
public:
  Representer(const Recipe &R, Program &P, Scanning Order)
      : R(R), Values(P.Values), B(P), Order(Order) {}
  void run();

private:
  unsigned size(unsigned Value) { return B.wordsFor(R.Ranges[Value].Max); }
  void collect(Summation &Into, const Step &S, bool Negative);
  Word subtract(Number &X, ArrayRef<Word> Y, Word Borrow = Zero);
  void sum(const Step &S);
  void matchLowWord(const Step &S);
  void montgomery(const Step &S);
  void split(const Step &S);
  void difference(const Step &S);

  const Recipe &R;
  std::vector<Number> &Values;
  Builder B;
  Scanning Order;
};

void Representer::collect(Summation &Into, const Step &S, bool Negative) {
  for (const Term &T : S.Terms) {
    if (T.Coefficient.isNegative() != Negative)
      continue;
    if (T.Factors.empty())
      Into.addMultiple(B.constantNumber(T.Coefficient.abs()), 1);
    else if (T.Factors.size() == 1)
      Into.addMultiple(Values[T.Factors[0]], T.Coefficient.abs());
    else if (T.Factors[0] == T.Factors[1] && Values[T.Factors[0]].size() > 1)
      Into.addSquare(Values[T.Factors[0]]);
    else
      Into.addProduct(Values[T.Factors[0]], Values[T.Factors[1]]);
  }
}

/// Returns the borrow.
Word Representer::subtract(Number &X, ArrayRef<Word> Y, Word Borrow) {
  for (auto [Index, W] : enumerate(X)) {
    Pair Difference = B.subtract(W, wordAt(Y, Index), Borrow);
    W = Difference.Low;
    Borrow = Difference.High;
  }
  return Borrow;
}

void Representer::sum(const Step &S) {
  Summation Added(B, size(S.Out), Order);
  collect(Added, S, /*Negative=*/false);
  Values[S.Out] = Added.finish();
  Summation Taken(B, size(S.Out), Order);
  collect(Taken, S, /*Negative=*/true);
  Word Borrow = Taken.takeBit();
  subtract(Values[S.Out], Taken.finish(), Borrow);
}

/// The multiple of the modulus has the same low word as what is taken from it.
/// The subtraction is dead, but shows that to the checker.
void Representer::matchLowWord(const Step &S) {
  Word X = wordAt(Values[S.Terms[0].Factors[0]], 0);
  BigInt Base = BigInt::powerOfTwo(B.wordBits());
  BigInt Inverse = *inverseModulo(S.Constant, Base);
  if (B.program().isConstant(X)) {
    BigInt Q = B.max(X) * Inverse % Base;
    Values[S.Out] = B.constantNumber(Q * S.Constant / Base);
    Values[S.Aux] = B.constantNumber(Q);
    return;
  }
  Word Q = B.multiply(X, B.constant(Inverse.lowWord())).Low;
  Pair Multiple = B.multiply(Q, B.constant(S.Constant.lowWord()));
  B.subtract(Multiple.Low, X);
  Values[S.Out] = {Multiple.High};
  Values[S.Aux] = {Q};
}

void Representer::montgomery(const Step &S) {
  if (S.Terms.size() == 1 && S.Terms[0].Coefficient == -1)
    return matchLowWord(S);
  unsigned Count = S.Bits / B.wordBits();
  Summation Sum(B, Count + size(S.Out), Order);
  collect(Sum, S, /*Negative=*/false);
  Values[S.Out] = Sum.finishCancelling(S.Constant, Count, Values[S.Aux]);
}

void Representer::split(const Step &S) {
  const Number &X = Values[S.X];
  unsigned Whole = S.Bits / B.wordBits(), Shift = S.Bits % B.wordBits();
  Values[S.Out] = Number(ArrayRef(X).take_front(Whole));
  Values[S.Out].push_back(B.lowBits(wordAt(X, Whole), Shift));
  for (unsigned I = Whole; I < X.size(); ++I)
    Values[S.Aux].push_back(B.extract(X[I], wordAt(X, I + 1), Shift));
}

void Representer::difference(const Step &S) {
  const Number &X = Values[S.X], &Y = Values[S.Y];
  Number &Out = Values[S.Out] = X;
  Out.resize(std::max<unsigned>({size(S.X), size(S.Y), size(S.Out)}), Zero);
  Word Borrow = subtract(Out, Y);
  Values[S.Aux] = {Borrow};
  Out.truncate(size(S.Out));

  if (S.Z ? S.Z == S.Y : R.Ranges[S.Y] == Interval::point(S.Constant)) {
    for (auto [Index, W] : enumerate(Out))
      W = B.select(Borrow, wordAt(X, Index), W);
    return;
  }
  RunningTotal Total(B, Out.size(), Order);
  Total.add(Out);
  Total.add(
      masked(B, Borrow, S.Z ? Values[*S.Z] : B.constantNumber(S.Constant)));
  Out = Total.words();
}

void Representer::run() {
  Values.resize(R.Ranges.size());
  for (unsigned I = 0; I < R.NumOperands; ++I)
    Values[I] = B.operand(R.Ranges[I].Max);
  for (auto [Index, S] : enumerate(R.Steps)) {
    B.beginStep(Index);
    switch (S.Op) {
    case Step::Sum:
      sum(S);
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
    B.bound(Values[S.Out], R.Ranges[S.Out].Max);
    if (S.Op != Step::Sum)
      B.bound(Values[S.Aux], R.Ranges[S.Aux].Max);
  }
}

} // namespace

Program fullRadix(const Recipe &R, unsigned WordBits, Scanning Order) {
  Program P;
  P.WordBits = P.LimbBits = WordBits;
  Representer(R, P, Order).run();
  P.Result = P.Values[R.Result];
  P.Result.resize(divideCeil(R.ResultMax.bits(), WordBits), Zero);
  return P;
}

} // namespace modfold
