// Proves a word program against its recipe, a step at a time. The step's
// equation, written in words, is the goal. Subtracting multiples of the
// operations' equations from it, last operation first, must leave nothing.

#include "modfold/Check/WordFacts.h"

using namespace llvm;
using namespace modfold::word;

namespace modfold::check {
namespace {

class ProgramProver {
public:
  ProgramProver(const Recipe &R, const Program &P) : R(R), P(P), Facts(P) {}

  Flaw prove();

private:
  Polynomial value(unsigned V) const;
  BigInt limbMax(unsigned V) const;
  bool isDefined(unsigned V) const;
  bool holds(ArrayRef<Word> Limbs, unsigned V) const;
  void boundLimbs(unsigned V, const BigInt &Max);

  bool defineOperands();
  Flaw proveStep(const Step &S, ArrayRef<Operation> Code);
  bool proveEquation(const Step &S, ArrayRef<Operation> Code);
  bool proveComparison(const Step &S, ArrayRef<Operation> Code);
  void findCancelledWords(const Step &S, ArrayRef<Operation> Code);
  bool isZero(Word W, ArrayRef<Operation> Code);

  void eliminateHigh(Polynomial &Goal, const Operation &Op);

  const Recipe &R;
  const Program &P;
  WordFacts Facts;
};

} // namespace

Polynomial ProgramProver::value(unsigned V) const {
  Polynomial Sum;
  for (auto [Index, Limb] : enumerate(P.Values[V]))
    Sum.addProduct(BigInt::powerOfTwo(Index * P.LimbBits), Facts.value(Limb));
  return Sum;
}

/// The most that a value can be, going by its limbs alone.
BigInt ProgramProver::limbMax(unsigned V) const {
  return value(V).range([&](Variable X) { return Facts.range(X); })->Max;
}

bool ProgramProver::isDefined(unsigned V) const {
  return all_of(P.Values[V], [&](Word W) { return Facts.isDefined(W); });
}

void ProgramProver::boundLimbs(unsigned V, const BigInt &Max) {
  for (auto [Index, Limb] : enumerate(P.Values[V]))
    Facts.tighten(Limb, Max >> (Index * P.LimbBits));
}

void ProgramProver::eliminateHigh(Polynomial &Goal, const Operation &Op) {
  BigInt Weight = Goal.coefficient(Facts.variable(Op.High));
  if (Weight.isZero())
    return;
  auto [HighWeight, Nothing] = Facts.equation(Op);
  Nothing -= Facts.value(Op.Low) + Facts.value(Op.High) * HighWeight;
  Goal.addProduct(Weight / HighWeight, Nothing);
}

/// A word is zero if it is a multiple of a power of two that it is below.
bool ProgramProver::isZero(Word W, ArrayRef<Operation> Code) {
  unsigned Bits = bit_width(Facts.max(W));
  Polynomial Goal = Facts.value(W);
  for (;;) {
    Goal.dropMultiplesOfPowerOfTwo(Bits);
    const Operation *Op = Facts.producer(Goal.highest());
    if (!Op || Op < Code.begin() || !Facts.max(Op->Low))
      return Goal.isZero();
    Facts.eliminateLow(Goal, *Op, Bits);
  }
}

/// The candidates are the words that the step computes and then ignores.
void ProgramProver::findCancelledWords(const Step &S,
                                       ArrayRef<Operation> Code) {
  BitVector Used(P.Words.size());
  for (Word W : concat<const Word>(P.Values[S.Out], P.Values[S.Aux]))
    Used.set(W);
  for (const Operation &Op : Code)
    for (Word W : Op.In)
      Used.set(W);
  for (const Operation &Op : Code)
    if (!Used[Op.Low] && isZero(Op.Low, Code))
      Facts.tighten(Op.Low, 0);
}

/// Two numbers in [0, 2^Bits) are equal if they are congruent modulo 2^Bits.
/// The recipe bounds the side with the step's inputs, and the limbs bound the
/// other.
bool ProgramProver::proveEquation(const Step &S, ArrayRef<Operation> Code) {
  Polynomial Goal = value(S.Out);
  Polynomial Sum = sumOf(S.Terms, [&](unsigned V) { return value(V); });
  BigInt Max = std::max(limbMax(S.Out), R.Ranges[S.Out].Max);
  BigInt Scale = BigInt::powerOfTwo(S.Bits);
  switch (S.Op) {
  case Step::Sum:
    Goal -= Sum;
    break;
  case Step::Montgomery:
    if (limbMax(S.Aux) >= Scale)
      return false;
    findCancelledWords(S, Code);
    Goal = Goal * Scale - Sum - value(S.Aux) * S.Constant;
    Max = (Max + 1) * Scale - 1;
    break;
  case Step::Split:
    if (limbMax(S.Out) >= Scale)
      return false;
    Goal += value(S.Aux) * Scale - value(S.X);
    Max = std::max(limbMax(S.Out) + limbMax(S.Aux) * Scale, R.Ranges[S.X].Max);
    break;
  case Step::Difference:
    if (!proveComparison(S, Code))
      return false;
    Goal -= value(S.X) - value(S.Y) +
            value(S.Aux) * (S.Z ? value(*S.Z) : S.Constant);
    break;
  }

  unsigned Bits = Max.bits();
  for (const Operation &Op : reverse(Code))
    if (Facts.max(Op.Low))
      Facts.eliminateLow(Goal, Op, Bits);
    else if (Op.Op == Opcode::Subtract && Op.In[2] == Zero &&
             S.Op == Step::Montgomery)
      // Two words whose difference was cancelled are equal.
      Goal.addProduct(Goal.coefficient(Facts.variable(Op.In[1])),
                      Facts.value(Op.In[0]) - Facts.value(Op.In[1]));
    else if (Facts.max(Op.High))
      eliminateHigh(Goal, Op);
  Goal.dropMultiplesOfPowerOfTwo(Bits);
  return Goal.isZero();
}

/// A bit Aux says whether X < Y if X - Y + Aux * 2^n lies in [0, 2^n) for some
/// n.
bool ProgramProver::proveComparison(const Step &S, ArrayRef<Operation> Code) {
  const Interval &Known = R.Ranges[S.Aux];
  if (Known.isPoint() && (value(S.Aux) - Known.Min).isZero())
    return true;
  if (limbMax(S.Aux) > 1)
    return false;
  unsigned Inputs = std::max(P.Values[S.X].size(), P.Values[S.Y].size());
  unsigned Longest = std::max<unsigned>(Inputs, P.Values[S.Out].size()) + 1;
  for (unsigned Limbs = Inputs; Limbs <= Longest; ++Limbs) {
    unsigned Bits = Limbs * P.LimbBits;
    Polynomial Goal =
        value(S.X) - value(S.Y) + value(S.Aux) * BigInt::powerOfTwo(Bits);
    for (const Operation &Op : reverse(Code))
      if (Facts.max(Op.High))
        eliminateHigh(Goal, Op);
      else
        Facts.eliminateLow(Goal, Op);
    std::optional<Interval> Range =
        Goal.range([&](Variable V) { return Facts.range(V); });
    if (Range && Interval::unsignedBits(Bits).contains(*Range))
      return true;
  }
  return false;
}

Flaw ProgramProver::proveStep(const Step &S, ArrayRef<Operation> Code) {
  for (const Operation &Op : Code)
    if (Flaw Found = Facts.apply(Op))
      return "has an operation that " + *Found;
  bool HasAux = S.Op != Step::Sum;
  if (!isDefined(S.Out) || (HasAux && !isDefined(S.Aux)))
    return "leaves a limb undefined";
  if (!proveEquation(S, Code))
    return "does not meet its equation";
  boundLimbs(S.Out, R.Ranges[S.Out].Max);
  if (HasAux)
    boundLimbs(S.Aux, R.Ranges[S.Aux].Max);
  return std::nullopt;
}

/// Whether \p Limbs are those of value \p V, apart from zeros at the top.
bool ProgramProver::holds(ArrayRef<Word> Limbs, unsigned V) const {
  return all_of(zip_longest(Limbs, P.Values[V]), [&](const auto &Pair) {
    Word A = std::get<0>(Pair).value_or(Zero);
    Word B = std::get<1>(Pair).value_or(Zero);
    return A == B || (!Facts.max(A) && !Facts.max(B));
  });
}

bool ProgramProver::defineOperands() {
  for (auto [V, Limbs] : enumerate(P.Operands)) {
    if (!holds(Limbs, V) || Limbs.size() * P.LimbBits < R.Ranges[V].Max.bits())
      return false;
    for (Word Limb : Limbs)
      if (!Facts.define(Limb, maskTrailingOnes<uint64_t>(P.LimbBits)))
        return false;
    boundLimbs(V, R.Ranges[V].Max);
  }
  return true;
}

Flaw ProgramProver::prove() {
  if (!Facts.isDefined(Zero) || Facts.max(Zero) ||
      P.Values.size() != R.Ranges.size() ||
      P.Operands.size() != R.NumOperands || !defineOperands())
    return "the word program is malformed";

  ArrayRef<Operation> Rest = P.Operations;
  for (unsigned Index = 0; Index < R.Steps.size(); ++Index) {
    ArrayRef<Operation> Code =
        Rest.take_while([&](const Operation &Op) { return Op.Step == Index; });
    Rest = Rest.drop_front(Code.size());
    if (Flaw Found = proveStep(R.Steps[Index], Code))
      return "the code of step " + std::to_string(Index) + " " + *Found;
  }
  if (!Rest.empty())
    return "an operation belongs to no step";
  boundLimbs(R.Result, R.ResultMax);

  // Emitters rely on these bounds, and join the result's limbs without carries.
  for (auto [W, Info] : enumerate(P.Words))
    if (Facts.isDefined(W) && Facts.max(W) > Info.Max)
      return "word " + std::to_string(W) + " may pass its bound";
  if (!holds(P.Result, R.Result) || any_of(P.Result, [&](Word W) {
        return unsigned(bit_width(Facts.max(W))) > P.LimbBits;
      }))
    return "the word program does not return the recipe's result";
  return std::nullopt;
}

Flaw checkProgram(const Recipe &R, const Program &P) {
  return ProgramProver(R, P).prove();
}

static Polynomial numberOf(ArrayRef<Word> Limbs, const LimbFormat &Held,
                           const WordFacts &Facts) {
  Polynomial Sum;
  for (auto [Index, Limb] : enumerate(Limbs))
    Sum.addProduct(BigInt::powerOfTwo(Index * Held.Radix), Facts.value(Limb));
  return Sum;
}

/// With no steps to follow, the whole claim is the goal. The high parts stay as
/// unknowns, and all that remains of it must vanish modulo M.
Flaw checkLanes(const LooseSum &Claim, const Program &P) {
  WordFacts Facts(P);
  if (!Facts.isDefined(Zero) || Facts.max(Zero) ||
      P.Operands.size() != Claim.Operands.size() ||
      P.Result.size() != Claim.Result.Limbs.size() ||
      (Claim.RBits && !Claim.Modulus.isOdd()))
    return "the word program is malformed";
  for (auto [Limbs, Held] : zip(P.Operands, Claim.Operands))
    if (!std::equal(Limbs.begin(), Limbs.end(), Held.Limbs.begin(),
                    Held.Limbs.end(), [&](Word W, const Interval &Range) {
                      return Facts.define(W, Range);
                    }))
      return "the word program is malformed";

  for (const Operation &Op : P.Operations) {
    bool Wraps =
        Op.High == Zero && (Op.Op == Opcode::Add || Op.Op == Opcode::Multiply);
    if (Flaw Found = Wraps ? Facts.applyWrapping(Op) : Facts.apply(Op))
      return "an operation " + *Found;
    // A lane's multiplier ignores the bits above a limb.
    if (Op.Op == Opcode::MultiplyLimbs &&
        unsigned(bit_width(Facts.max(Op.In[0]))) > Op.Shift)
      return "an operation multiplies words that are too long";
  }
  // A product of short words becomes an instruction that reads no more.
  for (auto [W, Info] : enumerate(P.Words))
    if (Facts.isDefined(W) && Facts.max(W) > Info.Max)
      return "a word may pass its bound";
  for (auto [W, Range] : zip(P.Result, Claim.Result.Limbs))
    if (!Facts.isDefined(W) || !Facts.fitsWord(W) ||
        !Range.contains(Facts.range(W)))
      return "the result may leave its format";

  // Both sides are multiplied by R, which spares an inverse.
  BigInt R = BigInt::powerOfTwo(Claim.RBits);
  Polynomial Goal = numberOf(P.Result, Claim.Result, Facts) * R;
  for (const Term &T : Claim.Terms)
    Goal -= sumOf(T,
                  [&](unsigned I) {
                    return numberOf(P.Operands[I], Claim.Operands[I], Facts);
                  }) *
            (T.OverR ? 1 : R);
  for (const Operation &Op : reverse(P.Operations))
    Facts.eliminateLow(Goal, Op);
  if (Claim.Modulus.isZero() ? !Goal.isZero()
                             : !Goal.isMultipleOf(Claim.Modulus))
    return "the result is not congruent to the sum of the terms";
  return std::nullopt;
}

} // namespace modfold::check
