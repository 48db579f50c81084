// Halving modulo an odd M is a product by (M + 1) / 2, for any x below M.
//
//   x & 1 ? (x + M) / 2 : x / 2    =>    x * ((M + 1) / 2) % M

#include "modfold/IR/Options.h"
#include "modfold/IR/Wide.h"
#include "modfold/Math/Modulus.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

/// Room for a select, a shift, a sum and the casts between them.
static constexpr unsigned MaxHalvingDepth = 8;

namespace {

struct ParityTest {
  Value *Of;
  bool HoldsIfOdd;
};

/// (Slope * x + Offset) / 2.
struct Line {
  BigInt Slope, Offset;
};

} // namespace

static std::optional<ParityTest> parityTest(Value *Condition) {
  auto *Compare = dyn_cast<ICmpInst>(Condition);
  if (Compare &&
      (!Compare->isEquality() || !match(Compare->getOperand(1), m_Zero()) ||
       !Compare->getOperand(0)->getType()->isIntegerTy()))
    return std::nullopt;
  LowBits Low = lowBitsOf(Compare ? Compare->getOperand(0) : Condition);
  if (Low.Bits != 1 || !isWide(Low.Source))
    return std::nullopt;
  return ParityTest{Low.Source,
                    !Compare || Compare->getPredicate() == ICmpInst::ICMP_NE};
}

/// The value whose parity a select near \p V tests.
static Value *testedNear(Value *V, unsigned Depth = 3) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Depth || isa<PHINode>(I) || !isWide(I))
    return nullptr;
  if (auto *Select = dyn_cast<SelectInst>(I)) {
    std::optional<ParityTest> Test = parityTest(Select->getCondition());
    return Test ? Test->Of : nullptr;
  }
  for (Value *Operand : I->operands())
    if (Value *Tested = testedNear(Operand, Depth - 1))
      return Tested;
  return nullptr;
}

/// \p V in terms of \p X, given the parity of X.
static std::optional<Line> lineOf(Value *V, Value *X, bool IsOdd,
                                  const Ranges &R,
                                  unsigned Depth = MaxHalvingDepth) {
  if (std::optional<BigInt> Known = constantValue(V))
    return Line{0, *Known * 2};
  if (!Depth || !Interval::unsignedBits(widthOf(V)).contains(R.of(V)))
    return std::nullopt;
  if (V == X)
    return Line{2, 0};
  auto Inner = [&](Value *Part) {
    return lineOf(Part, X, IsOdd, R, Depth - 1);
  };

  if (auto *Select = dyn_cast<SelectInst>(V)) {
    std::optional<ParityTest> Test = parityTest(Select->getCondition());
    if (!Test || Test->Of != X)
      return std::nullopt;
    return Inner(Select->getOperand(Test->HoldsIfOdd == IsOdd ? 1 : 2));
  }
  if (Value *Whole; match(V, m_LShr(m_Value(Whole), m_One()))) {
    std::optional<Line> Twice = Inner(Whole);
    if (!Twice || Twice->Slope != 2 || Twice->Offset.isOdd())
      return std::nullopt;
    BigInt Added = Twice->Offset >> 1;
    return Line{1, Added - int(Added.isOdd() != IsOdd)};
  }
  std::optional<Polynomial> Sum = R.definition(V);
  if (!Sum || !Sum->isLinear())
    return std::nullopt;
  Line Total{0, Sum->Constant * 2};
  for (const Monomial &M : Sum->Monomials) {
    std::optional<Line> Part = Inner(M.Factors[0]);
    if (!Part)
      return std::nullopt;
    Total.Slope += Part->Slope * M.Coefficient;
    Total.Offset += Part->Offset * M.Coefficient;
  }
  return Total;
}

Value *simplifyHalving(Instruction &I, const Ranges &R) {
  Value *X = testedNear(&I);
  if (!X)
    return nullptr;
  std::optional<Line> IfEven = lineOf(&I, X, /*IsOdd=*/false, R),
                      IfOdd = lineOf(&I, X, /*IsOdd=*/true, R);
  if (!IfEven || !IfOdd || IfEven->Slope != 1 || IfOdd->Slope != 1 ||
      !IfEven->Offset.isZero())
    return nullptr;
  const BigInt &M = IfOdd->Offset;
  if (!M.isOdd() || M <= R.of(X).Max || M.bits() > MaxUnrolledBits)
    return nullptr;
  // The source has no such remainder for a forced strategy to refuse.
  if (auto Forced = options().ForcedStrategy; Forced && obstacle(*Forced, M))
    return nullptr;

  IRBuilder<> B(&I);
  Type *Ty = B.getIntNTy(2 * std::max(M.bits(), NarrowBits));
  Value *Product =
      B.CreateMul(B.CreateZExtOrTrunc(X, Ty), constantOf(Ty, (M + 1) >> 1));
  return B.CreateZExtOrTrunc(B.CreateURem(Product, constantOf(Ty, M)),
                             I.getType());
}

} // namespace modfold
