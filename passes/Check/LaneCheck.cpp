// Proves a lane kernel's claim, trusting nothing that its generator worked out.
//
// Each instruction is read as an equation on integers, which the hardware
// follows modulo 2^64. A forward pass of intervals shows that the two agree
// wherever bits are inspected: at a split, a multiplier input or an output.
// A backward pass then substitutes the equations into result - terms. The high
// part of a split or a product stays as an unknown, which its low part must
// cancel. Every coefficient that remains must vanish modulo M.

#include "modfold/Math/LaneKernel.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"
#include <map>

using namespace llvm;

namespace modfold::lanes {
namespace {

class Checker {
public:
  explicit Checker(const LaneKernel &Kernel)
      : Kernel(Kernel), Weights(Kernel.Code.size()) {}

  std::optional<std::string> findFlaw() {
    if (boundValues() && boundOutputs() && cancelTerms())
      return std::nullopt;
    return Flaw;
  }

private:
  using Pair = std::pair<unsigned, unsigned>;

  bool require(bool Holds, const Twine &Otherwise) {
    if (!Holds && Flaw.empty())
      Flaw = Otherwise.str();
    return Holds;
  }
  /// The range of a value whose bits are inspected.
  Interval inspect(unsigned Value, unsigned Bits) {
    require(Interval::unsignedBits(Bits).contains(Ranges[Value]),
            "value " + Twine(Value) + " may not fit " + Twine(Bits) + " bits");
    return Ranges[Value];
  }

  bool isKnown(unsigned Value) const {
    LaneOp Op = Kernel.Code[Value].Op;
    return Op == LaneOp::Constant ||
           (Op == LaneOp::Input && Ranges[Value].isPoint());
  }

  Interval bound(const LaneInstruction &I);
  bool boundValues();
  bool boundOutputs();
  void addProduct(unsigned A, unsigned B, const BigInt &Weight);
  void substitute(const LaneInstruction &I, const BigInt &Weight);
  void subtractTerm(const Term &T);
  bool cancelTerms();

  const LaneKernel &Kernel;
  std::string Flaw;
  std::vector<Interval> Ranges;
  /// The value that holds each limb of each operand.
  SmallVector<SmallVector<unsigned>> OperandLimbs;

  /// The polynomial: coefficients of values, of products of two values, and of
  /// the unknown high parts of splits and of products.
  std::vector<BigInt> Weights;
  std::map<Pair, BigInt> Products, SplitHighs, ProductHighs;
  BigInt ConstantTerm;
};

Interval lowBits(const Interval &X, unsigned Bits) {
  return {0, std::min(X.Max, BigInt::ones(Bits))};
}

Interval highBits(const Interval &X, unsigned Bits) {
  return {X.Min >> Bits, X.Max >> Bits};
}

Interval Checker::bound(const LaneInstruction &I) {
  auto Product = [&] {
    return inspect(I.A, MultiplierBits) * inspect(I.B, MultiplierBits);
  };
  switch (I.Op) {
  case LaneOp::Input:
    require(false, "an input has no operand");
    return {};
  case LaneOp::Constant:
    return Interval::point(BigInt::fromUnsigned(APInt(64, I.Immediate)));
  case LaneOp::Add:
    return Ranges[I.A] + Ranges[I.B];
  case LaneOp::Multiply:
    return Ranges[I.A] * Ranges[I.B];
  case LaneOp::Low:
    return lowBits(inspect(I.A, 64), I.Immediate);
  case LaneOp::High:
    return highBits(inspect(I.A, 64), I.Immediate);
  case LaneOp::AddLowProduct:
    return Ranges[I.C] + lowBits(Product(), MultiplierBits);
  case LaneOp::AddHighProduct:
    return Ranges[I.C] + highBits(Product(), MultiplierBits);
  }
  llvm_unreachable("unknown lane operation");
}

bool Checker::boundValues() {
  for (const LaneFormat &Operand : Kernel.Operands) {
    OperandLimbs.emplace_back();
    for (const Interval &Limb : Operand.Limbs) {
      unsigned Value = Ranges.size();
      if (!require(Value < Kernel.Code.size() &&
                       Kernel.Code[Value].Op == LaneOp::Input,
                   "the inputs do not come first"))
        return false;
      OperandLimbs.back().push_back(Value);
      Ranges.push_back(Limb);
    }
  }
  for (const LaneInstruction &I : drop_begin(Kernel.Code, Ranges.size())) {
    bool IsValid =
        I.Op == LaneOp::Constant ||
        (std::max({I.A, I.B, I.C}) < Ranges.size() && I.Immediate < 64);
    if (!require(IsValid, "value " + Twine(Ranges.size()) + " is malformed"))
      return false;
    Ranges.push_back(bound(I));
    if (!Flaw.empty())
      return false;
  }
  return true;
}

bool Checker::boundOutputs() {
  LaneFormat Reached{Kernel.Result.Radix, {}};
  for (unsigned Output : Kernel.Outputs)
    Reached.Limbs.push_back(inspect(Output, 64));
  require(Kernel.Result.contains(Reached), "the result may leave its format");
  return Flaw.empty();
}

void Checker::addProduct(unsigned A, unsigned B, const BigInt &Weight) {
  if (isKnown(A))
    Weights[B] += Weight * Ranges[A].Min;
  else if (isKnown(B))
    Weights[A] += Weight * Ranges[B].Min;
  else
    Products[std::minmax(A, B)] += Weight;
}

void Checker::substitute(const LaneInstruction &I, const BigInt &Weight) {
  // A high part that is always zero is no unknown.
  auto AddSplitHigh = [&](const BigInt &Coefficient) {
    if (Ranges[I.A].Max.bits() > I.Immediate)
      SplitHighs[{I.A, I.Immediate}] += Coefficient;
  };
  auto AddProductHigh = [&](const BigInt &Coefficient) {
    if ((Ranges[I.A].Max * Ranges[I.B].Max).bits() > MultiplierBits)
      ProductHighs[std::minmax(I.A, I.B)] += Coefficient;
  };
  switch (I.Op) {
  case LaneOp::Input:
  case LaneOp::Constant:
    llvm_unreachable("no equation to substitute");
  case LaneOp::Add:
    Weights[I.A] += Weight;
    Weights[I.B] += Weight;
    break;
  case LaneOp::Multiply:
    addProduct(I.A, I.B, Weight);
    break;
  case LaneOp::Low:
    Weights[I.A] += Weight;
    AddSplitHigh(-Weight << I.Immediate);
    break;
  case LaneOp::High:
    AddSplitHigh(Weight);
    break;
  case LaneOp::AddLowProduct:
    Weights[I.C] += Weight;
    addProduct(I.A, I.B, Weight);
    AddProductHigh(-Weight << MultiplierBits);
    break;
  case LaneOp::AddHighProduct:
    Weights[I.C] += Weight;
    AddProductHigh(Weight);
    break;
  }
}

/// Both sides are multiplied by R, which spares an inverse.
void Checker::subtractTerm(const Term &T) {
  BigInt Weight = -T.Coefficient << (T.OverR ? 0 : Kernel.RBits);
  if (T.Factors.empty()) {
    ConstantTerm += Weight;
    return;
  }
  unsigned X = T.Factors.front(), Y = T.Factors.back();
  for (auto [I, A] : enumerate(OperandLimbs[X])) {
    BigInt Row = Weight << Kernel.Operands[X].Radix * I;
    if (T.Factors.size() == 1)
      Weights[A] += Row;
    else
      for (auto [J, B] : enumerate(OperandLimbs[Y]))
        addProduct(A, B, Row << Kernel.Operands[Y].Radix * J);
  }
}

bool Checker::cancelTerms() {
  if (!require(!Kernel.RBits || Kernel.Modulus.isOdd(), "R has no inverse"))
    return false;
  for (auto [I, Output] : enumerate(Kernel.Outputs))
    Weights[Output] +=
        BigInt::powerOfTwo(Kernel.RBits + Kernel.Result.Radix * I);
  for (const Term &T : Kernel.Terms)
    subtractTerm(T);

  auto Vanishes = [&](const BigInt &Coefficient) {
    return require(Coefficient.isZero() ||
                       (Coefficient % Kernel.Modulus).isZero(),
                   "the result is not congruent to the sum of the terms");
  };
  for (unsigned Value = Kernel.Code.size(); Value--;) {
    BigInt Weight = Weights[Value];
    if (isKnown(Value))
      ConstantTerm += Weight * Ranges[Value].Min;
    else if (Kernel.Code[Value].Op == LaneOp::Input)
      Vanishes(Weight);
    else
      substitute(Kernel.Code[Value], Weight);
  }
  for (const auto *Monomials : {&Products, &SplitHighs, &ProductHighs})
    for (const BigInt &Coefficient : make_second_range(*Monomials))
      Vanishes(Coefficient);
  return Vanishes(ConstantTerm) && Flaw.empty();
}

} // namespace

std::optional<std::string> findFlaw(const LaneKernel &Kernel) {
  return Checker(Kernel).findFlaw();
}

} // namespace modfold::lanes
