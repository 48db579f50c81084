#include "modfold/Prepare/Binary/Circuit.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace modfold::binary {

/// More than any multiplier has.
static constexpr size_t MaxZeros = 4096;

Bits Circuit::constant(const APInt &X) {
  Bits Known(X.getBitWidth());
  for (auto [Place, Each] : enumerate(Known))
    Each = X[Place];
  return Known;
}

std::optional<APInt> Circuit::valueOf(const Bits &X) {
  APInt Known(X.size(), 0);
  for (auto [Place, Each] : enumerate(X)) {
    if (Each > True)
      return std::nullopt;
    Known.setBitVal(Place, Each);
  }
  return Known;
}

Bit Circuit::append(const Gate &G) {
  assert(
      (G.Is == Gate::Input || std::max(G.Left, G.Right) / 2 < Gates.size()) &&
      "gates come after their inputs");
  Gates.push_back(G);
  return 2 * (Gates.size() - 1);
}

Bits Circuit::input(unsigned Width) {
  Bits Unknown;
  for (unsigned Place : seq(Width))
    Unknown.push_back(append({Gate::Input, 1, Inputs, Place}));
  ++Inputs;
  return Unknown;
}

Bit Circuit::exclusiveOr(Bit X, Bit Y) {
  Bit Flips = (X ^ Y) & 1;
  auto [Early, Late] = std::minmax({X & ~1U, Y & ~1U});
  if (!Early || Early == Late)
    return (Early ^ Late) | Flips;
  // (a + b) + a is b, whose degree may be lower.
  if (const Gate &G = Gates[Late / 2];
      G.Is == Gate::Xor && (G.Left == Early || G.Right == Early))
    return (G.Left ^ G.Right ^ Early) | Flips;
  return append({Gate::Xor, uint8_t(std::max(degree(X), degree(Y))), Early,
                 Late}) |
         Flips;
}

Bit Circuit::both(Bit X, Bit Y) {
  auto [Early, Late] = std::minmax({X, Y});
  if (Early == True || Early == Late)
    return Late;
  if (Early == False || Early == (Late ^ 1))
    return False;
  return append(
      {Gate::And, uint8_t(std::min(degree(X) + degree(Y), 3U)), X, Y});
}

Bit Circuit::choose(Bit Condition, Bit IfTrue, Bit IfFalse) {
  // These are && and ||, which zerosBehind looks into.
  if (IfFalse == False)
    return both(Condition, IfTrue);
  if (IfTrue == True)
    return either(Condition, IfFalse);
  if (Condition & 1)
    return choose(Condition ^ 1, IfFalse, IfTrue);
  return exclusiveOr(IfFalse, both(Condition, exclusiveOr(IfTrue, IfFalse)));
}

Bits Circuit::add(const Bits &X, const Bits &Y, bool Subtracts) {
  Bits Sum;
  Bit Carry = Subtracts;
  for (auto [A, Given] : zip_equal(X, Y)) {
    Bit Differs = exclusiveOr(A, Given ^ Subtracts);
    Sum.push_back(exclusiveOr(Differs, Carry));
    Carry = Differs <= True ? (Differs ? Carry : A) : choose(Differs, Carry, A);
  }
  Sum.push_back(Carry);
  return Sum;
}

/// Only by a factor of a few bits, as in a mask.
std::optional<Bits> Circuit::multiply(const Bits &X, const Bits &Y) {
  constexpr size_t MaxRows = 4;
  auto Rows = [](const Bits &Z) { return Z.size() - count(Z, False); };
  if (Rows(X) < Rows(Y))
    return multiply(Y, X);
  if (Rows(Y) > MaxRows)
    return std::nullopt;
  Bits Total(X.size());
  for (auto [Place, Factor] : enumerate(Y))
    if (Factor != False) {
      Bits Row(Place);
      for (Bit Each : drop_end(X, Place))
        Row.push_back(both(Each, Factor));
      Total = add(Total, Row, /*Subtracts=*/false);
      Total.pop_back();
    }
  return Total;
}

Bit Circuit::compare(unsigned Predicate, Bits X, Bits Y) {
  auto P = CmpInst::Predicate(Predicate);
  if (ICmpInst::isEquality(P)) {
    Bit Differs = False;
    for (auto [A, B] : zip_equal(X, Y))
      Differs = either(Differs, exclusiveOr(A, B));
    return Differs ^ (P == CmpInst::ICMP_EQ);
  }
  if (ICmpInst::isGT(P) || ICmpInst::isLE(P))
    std::swap(X, Y);
  X.back() ^= ICmpInst::isSigned(P);
  Y.back() ^= ICmpInst::isSigned(P);
  Bit IsLess = False;
  for (auto [A, B] : zip_equal(X, Y))
    IsLess = B <= True   ? (B ? either(A ^ 1, IsLess) : both(A ^ 1, IsLess))
             : A <= True ? (A ? both(B, IsLess) : either(B, IsLess))
                         : choose(exclusiveOr(A, B), B, IsLess);
  return IsLess ^ !CmpInst::isStrictPredicate(P);
}

std::optional<Bits> Circuit::apply(const Instruction &I,
                                   ArrayRef<const Bits *> Operands) {
  Bits X = *Operands.front();
  const Bits &Y = *Operands[Operands.size() > 1];
  unsigned Width = I.getType()->getIntegerBitWidth();
  auto Each = [&](Bit (Circuit::*Combine)(Bit, Bit)) {
    for (auto [A, B] : zip_equal(X, Y))
      A = (this->*Combine)(A, B);
    return X;
  };
  std::optional<APInt> Amount = I.isShift() || isa<CallInst>(I)
                                    ? valueOf(*Operands.back())
                                    : std::nullopt;
  if (I.isShift() && (!Amount || Amount->uge(Width)))
    return std::nullopt;
  switch (I.getOpcode()) {
  case Instruction::Xor:
    return Each(&Circuit::exclusiveOr);
  case Instruction::And:
    return Each(&Circuit::both);
  case Instruction::Or:
    return Each(&Circuit::either);
  case Instruction::Add:
  case Instruction::Sub:
    X = add(X, Y, I.getOpcode() == Instruction::Sub);
    break;
  case Instruction::Mul:
    return multiply(X, Y);
  case Instruction::Shl:
    X.insert(X.begin(), Amount->getZExtValue(), False);
    break;
  case Instruction::LShr:
  case Instruction::AShr:
    X.insert(X.end(), Amount->getZExtValue(),
             I.isArithmeticShift() ? X.back() : False);
    X.erase(X.begin(), X.end() - Width);
    break;
  case Instruction::SExt:
    X.resize(Width, X.back());
    break;
  case Instruction::ZExt:
  case Instruction::Trunc:
  case Instruction::Freeze:
    break;
  case Instruction::ICmp:
    return Bits{compare(cast<ICmpInst>(I).getPredicate(), X, Y)};
  case Instruction::Select:
    X = Y;
    for (auto [Chosen, IfFalse] : zip_equal(X, *Operands[2]))
      Chosen = choose(Operands[0]->front(), Chosen, IfFalse);
    break;
  default:
    // LLVM makes a funnel shift of two shifts.
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (!Call || Call->getIntrinsicID() != Intrinsic::fshl || !Amount)
      return std::nullopt;
    X.insert(X.begin(), Y.end() - Amount->urem(Width), Y.end());
  }
  X.resize(Width, False);
  return X;
}

std::vector<Bits> Circuit::zerosBehind(Bit X) const {
  const Gate &Top = Gates[X / 2];
  bool IsEither = X % 2 && Top.Is == Gate::And;
  std::vector<Bits> Sets;
  for (Bit Way : IsEither ? Bits{Top.Left ^ 1, Top.Right ^ 1} : Bits{X}) {
    Bits &Zeros = Sets.emplace_back();
    for (Bits Pending = {Way}; !Pending.empty() && Zeros.size() < MaxZeros;) {
      Bit Next = Pending.back();
      Pending.pop_back();
      if (const Gate &G = Gates[Next / 2]; Next % 2 == 0 && G.Is == Gate::And)
        Pending.insert(Pending.end(), {G.Left, G.Right});
      else
        Zeros.push_back(Next ^ 1);
    }
    sort(Zeros);
  }
  return Sets;
}

bool Circuit::vanishes(Bit X, ArrayRef<Bit> Zeros, unsigned Depth) const {
  if (X == False || binary_search(Zeros, X))
    return true;
  const Gate &G = Gates[X / 2];
  if (X % 2 || !Depth || G.Is == Gate::Input)
    return false;
  bool Left = vanishes(G.Left, Zeros, Depth - 1);
  return Left == (G.Is == Gate::And) ? Left
                                     : vanishes(G.Right, Zeros, Depth - 1);
}

bool Circuit::agreeIfZero(Bit Earlier, Bit Later, ArrayRef<Bit> Zeros) const {
  if (Earlier == Later || (Earlier <= True && vanishes(Later ^ Earlier, Zeros)))
    return true;
  const Gate &G = Gates[Later / 2];
  Bit Kept = Earlier ^ (Later & 1);
  return G.Is == Gate::Xor && (G.Left == Kept || G.Right == Kept) &&
         vanishes(G.Left ^ G.Right ^ Kept, Zeros);
}

SmallVector<unsigned, 2> Circuit::widthsBehind(const Bits &Output) const {
  SmallVector<unsigned, 2> Widths(Inputs);
  BitVector Live(Gates.size());
  for (Bit Each : Output)
    Live.set(Each / 2);
  for (size_t Index = Gates.size(); --Index;) {
    const Gate &G = Gates[Index];
    if (Live[Index] && G.Is == Gate::Input)
      Widths[G.Left] = std::max(Widths[G.Left], G.Right + 1);
    else if (Live[Index])
      Live.set(G.Left / 2).set(G.Right / 2);
  }
  return Widths;
}

const APInt *Expansion::coefficient(Variable X, Variable Y) const {
  auto Found = Terms.find(std::minmax(X, Y));
  return Found == Terms.end() ? nullptr : &Found->second;
}

size_t Expansion::count(unsigned First, unsigned Bits) const {
  return count_if(make_second_range(Terms), [&](const APInt &X) {
    return !X.extractBits(Bits, First).isZero();
  });
}

void Expansion::add(Variable X, Variable Y, const APInt &Coefficient) {
  auto [Known, IsNew] =
      Terms.try_emplace(std::minmax({X ? X : Y, Y ? Y : X}), Coefficient);
  if (!IsNew)
    Known->second ^= Coefficient;
}

/// Going back from the outputs, each gate learns which of them it flips. That
/// ends at the inputs and at the products, whose factors are sums of inputs.
std::optional<Expansion> Circuit::expand(const Bits &Output) const {
  Expansion Whole;
  unsigned Count = 1;
  for (unsigned Width : widthsBehind(Output))
    Whole.Firsts.push_back(std::exchange(Count, Count + Width));
  Whole.Firsts.push_back(Count);

  DenseMap<size_t, BitVector> Sums;
  for (size_t Index = 1; Index < Gates.size(); ++Index) {
    const Gate &G = Gates[Index];
    if (G.Is == Gate::Input &&
        Whole.variable(G.Left, G.Right) < Whole.Firsts[G.Left + 1]) {
      Sums.try_emplace(Index, Count)
          .first->second.set(Whole.variable(G.Left, G.Right));
    } else if (G.Is == Gate::Xor && Sums.contains(G.Left / 2) &&
               Sums.contains(G.Right / 2)) {
      BitVector Both = Sums.at(G.Left / 2);
      Sums[Index] = std::move(Both ^= Sums.at(G.Right / 2));
    }
  }
  auto VariablesOf = [&](Bit X) {
    SmallVector<Expansion::Variable> All(X % 2, 0);
    append_range(All, Sums.at(X / 2).set_bits());
    return All;
  };

  // A field's product needs each pair of bits a few times, even if it reduces a
  // factor as it goes.
  size_t Products = 0,
         MaxProducts = std::max(size_t(1) << 22, 32 * size_t(Count) * Count);
  DenseMap<size_t, APInt> Flips;
  auto Reach = [&](Bit X, const APInt &Outputs) {
    if (X % 2)
      Whole.add(0, 0, Outputs);
    Flips.try_emplace(X / 2, Output.size(), 0).first->second ^= Outputs;
  };
  for (auto [Place, Each] : enumerate(Output))
    Reach(Each, APInt::getOneBitSet(Output.size(), Place));
  for (size_t Index = Gates.size(); --Index;) {
    auto Found = Flips.find(Index);
    if (Found == Flips.end())
      continue;
    APInt Outputs = std::move(Found->second);
    Flips.erase(Found);
    if (const Gate &G = Gates[Index]; G.Is == Gate::Input) {
      Whole.add(0, Whole.variable(G.Left, G.Right), Outputs);
    } else if (G.Is == Gate::Xor) {
      Reach(G.Left, Outputs);
      Reach(G.Right, Outputs);
    } else {
      SmallVector<Expansion::Variable> Right = VariablesOf(G.Right);
      SmallVector<Expansion::Variable> Left = VariablesOf(G.Left);
      Products += Left.size() * Right.size();
      if (Products > MaxProducts)
        return std::nullopt;
      for (Expansion::Variable X : Left)
        for (Expansion::Variable Y : Right)
          Whole.add(X, Y, Outputs);
    }
  }
  return Whole;
}

} // namespace modfold::binary
