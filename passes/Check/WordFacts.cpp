#include "modfold/Check/WordFacts.h"

using namespace llvm;
using namespace modfold::word;

namespace modfold::check {

static BigInt big(uint64_t X) { return BigInt::fromUnsigned(APInt(64, X)); }

WordFacts::WordFacts(const Program &P)
    : P(P), Defined(P.Words.size()),
      Bounds(P.Words.size(), maskTrailingOnes<uint64_t>(P.WordBits)),
      Producers(P.Words.size()) {
  for (auto [W, Info] : enumerate(P.Words))
    if (Info.IsConstant && Info.Max <= Bounds[W])
      define(W, Info.Max);
}

bool WordFacts::define(Word W, uint64_t Max) {
  if (W >= Defined.size() || Defined[W])
    return false;
  Defined.set(W);
  Bounds[W] = std::min(Bounds[W], Max);
  return true;
}

void WordFacts::tighten(Word W, const BigInt &Max) {
  if (Max.bits() <= 64)
    Bounds[W] = std::min(Bounds[W], Max.lowWord());
}

bool WordFacts::define(Word W, const Interval &Range) {
  if (!define(W, UINT64_MAX))
    return false;
  Integers[W] = Range;
  if (fitsWord(W))
    tighten(W, Range.Max);
  return true;
}

bool WordFacts::fitsWord(Word W) const {
  return !Integers.count(W) ||
         Interval::unsignedBits(P.WordBits).contains(Integers.at(W));
}

Flaw WordFacts::applyWrapping(const Operation &Op) {
  if (!all_of(Op.In, [&](Word W) { return isDefined(W); }))
    return "reads an undefined word";
  if (Op.In[2] != Zero || Op.In[3] != Zero)
    return "wraps, and has more than two inputs";
  auto Range = [&](Word W) {
    return P.isConstant(W) ? Interval::point(big(max(W))) : range(W);
  };
  Interval A = Range(Op.In[0]), B = Range(Op.In[1]);
  if (!define(Op.Low, Op.Op == Opcode::Add ? A + B : A * B))
    return "has an output that is not a fresh word";
  Producers[Op.Low] = &Op;
  return std::nullopt;
}

Interval WordFacts::range(Variable V) const {
  auto Found = Integers.find(V % Lows);
  return Found == Integers.end() ? Interval{0, big(max(V % Lows))}
                                 : Found->second;
}

Polynomial WordFacts::value(Word W) const {
  if (P.isConstant(W))
    return big(P.max(W));
  if (auto Found = Integers.find(W);
      Found != Integers.end() && Found->second.isPoint())
    return Found->second.Min;
  return max(W) ? Polynomial(1, variable(W)) : Polynomial();
}

/// The parts of a word that two operations take share this variable.
Polynomial WordFacts::shiftedRight(Word W, unsigned Shift) {
  if (P.isConstant(W) || !(max(W) >> Shift))
    return big(max(W) >> Shift);
  auto [Place, IsNew] = Shifts.try_emplace({W, Shift}, Bounds.size());
  if (IsNew)
    Bounds.push_back(max(W) >> Shift);
  return {1, Place->second};
}

void WordFacts::eliminateLow(Polynomial &Goal, const Operation &Op,
                             unsigned Bits) {
  // A square takes two rounds.
  for (;;) {
    Polynomial Cofactor = Goal.takeCofactor(variable(Op.Low));
    Cofactor.dropMultiplesOfPowerOfTwo(Bits);
    if (Cofactor.isZero())
      return;
    auto [HighWeight, Low] = equation(Op);
    Low.addProduct(-HighWeight, value(Op.High));
    Goal.addProduct(Cofactor, Low);
  }
}

Equation WordFacts::equation(const Operation &Op) {
  auto In = [&](unsigned I) { return value(Op.In[I]); };
  auto LowBits = [&](unsigned I) {
    return In(I) -
           shiftedRight(Op.In[I], Op.Shift) * BigInt::powerOfTwo(Op.Shift);
  };
  BigInt Base = BigInt::powerOfTwo(P.WordBits);
  switch (Op.Op) {
  case Opcode::Add:
    return {Base, std::move((In(0) += In(1)) += In(2))};
  case Opcode::Subtract:
    return {-Base, std::move((In(0) -= In(1)) -= In(2))};
  case Opcode::Multiply:
    return {Base, std::move((In(0) * In(1) += In(2)) += In(3))};
  case Opcode::LowBits:
    return {0, LowBits(0)};
  case Opcode::Extract:
    return {0,
            shiftedRight(Op.In[0], Op.Shift) + LowBits(1) * (Base >> Op.Shift)};
  case Opcode::Select:
    return {0, In(2) * (In(0) - In(1)) + In(1)};
  case Opcode::MultiplyLimbs: {
    BigInt Radix = BigInt::powerOfTwo(Op.Shift);
    return {Radix, std::move((In(0) * In(1) += In(2)) += In(3) * Radix)};
  }
  case Opcode::ExclusiveOr:
  case Opcode::MultiplyCarryless:
  case Opcode::MultiplyInField:
    break;
  }
  llvm_unreachable("not an operation on integers");
}

Flaw WordFacts::apply(const Operation &Op) {
  if (!all_of(Op.In, [&](Word W) { return isDefined(W); }))
    return "reads an undefined word";
  if (!all_of(Op.In, [&](Word W) { return fitsWord(W); }))
    return "reads a word that may have wrapped";
  bool Shifting = Op.Op == Opcode::LowBits || Op.Op == Opcode::Extract;
  bool HasHigh = !Shifting && Op.Op != Opcode::Select;
  if (!define(Op.Low, UINT64_MAX) ||
      (HasHigh ? !define(Op.High, UINT64_MAX) : Op.High != Zero))
    return "has an output that is not a fresh word";
  if (Shifting && (!Op.Shift || Op.Shift >= P.WordBits))
    return "shifts by a bad amount";
  Producers[Op.Low] = &Op;

  auto Max = [&](unsigned I) { return big(max(Op.In[I])); };
  auto BoundPair = [&](const BigInt &Sum) {
    tighten(Op.Low, Sum);
    tighten(Op.High, Sum >> P.WordBits);
    if (Op.Total)
      addToTotal(Op);
  };
  bool Multiplies = Op.Op == Opcode::Multiply || Op.Op == Opcode::MultiplyLimbs;
  if (!Shifting && !Multiplies && max(Op.In[2]) > 1)
    return "has a carry or condition that may be more than 1";
  switch (Op.Op) {
  case Opcode::ExclusiveOr:
  case Opcode::MultiplyCarryless:
  case Opcode::MultiplyInField:
    return "is not one on integers";
  case Opcode::Add:
    BoundPair(Max(0) + Max(1) + Max(2));
    break;
  case Opcode::Multiply:
    BoundPair(Max(0) * Max(1) + Max(2) + Max(3));
    break;
  case Opcode::Subtract: {
    bool MayBorrow = (P.isConstant(Op.In[0]) ? Max(0) : 0) < Max(1) + Max(2);
    tighten(Op.High, MayBorrow);
    if (!MayBorrow)
      tighten(Op.Low, Max(0));
    break;
  }
  case Opcode::LowBits:
    tighten(Op.Low, std::min(Max(0), BigInt::ones(Op.Shift)));
    break;
  case Opcode::Extract:
    tighten(Op.Low,
            (Max(0) >> Op.Shift) + (std::min(Max(1), BigInt::ones(Op.Shift))
                                    << (P.WordBits - Op.Shift)));
    break;
  case Opcode::Select:
    tighten(Op.Low, std::max(Max(0), Max(1)));
    break;
  case Opcode::MultiplyLimbs: {
    if (Op.Shift != P.LimbBits || Max(1).bits() > Op.Shift ||
        Max(0).bits() >= P.WordBits)
      return "multiplies words that are too long";
    BigInt Product = Max(0) * Max(1);
    BigInt Low = std::min(Product, BigInt::ones(Op.Shift)) + Max(2);
    BigInt High = (Product >> Op.Shift) + Max(3);
    if (std::max(Low, High).bits() > P.WordBits)
      return "may overflow";
    tighten(Op.Low, Low);
    tighten(Op.High, High);
    break;
  }
  }
  return std::nullopt;
}

/// Any choice of total and column is sound: an addend that is not in the total
/// at that column joins it at its maximum.
void WordFacts::addToTotal(const Operation &Op) {
  Total &Sum = Totals[Op.Total];
  bool Multiplies = Op.Op == Opcode::Multiply;
  BigInt Joining = Multiplies ? big(max(Op.In[0])) * big(max(Op.In[1])) : 0;
  ArrayRef<Word> In = Op.In;
  for (Word Addend : Multiplies ? In.drop_front(2) : In.drop_back()) {
    auto Place = Sum.Columns.find(Addend);
    if (Place != Sum.Columns.end() && Place->second == Op.Column)
      Sum.Columns.erase(Place);
    else
      Joining += big(max(Addend));
  }
  if (!Joining.isZero())
    Sum.Max += Joining << (Op.Column * P.WordBits);
  for (auto [W, Column] :
       {std::pair(Op.Low, Op.Column), {Op.High, Op.Column + 1}}) {
    Sum.Columns[W] = Column;
    if (Sum.Max.bits() <= (Column + 1) * P.WordBits)
      tighten(W, Sum.Max >> (Column * P.WordBits));
  }
}

} // namespace modfold::check
