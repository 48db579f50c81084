// modfold-binary-sums: merges the kernels of binary fields, so that they share
// reductions. A sum over GF(2) never grows, so nothing else is to be planned.
//
//   remainder(product(a, b)) ^ remainder(product(c, d))  =>  a*b + c*d
//   ((h ^ m) * r ^ n) * r, with r fixed in the loop      =>  (h ^ m)*r^2 + n*r

#include "modfold/Analysis/Polynomial.h"
#include "modfold/Check/Binary.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Math/Binary.h"
#include "modfold/Ring/Passes.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"
#include <map>

using namespace llvm;

#define DEBUG_TYPE "modfold-binary-sums"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumMerged, "Binary kernels merged with their users");
DEBUG_COUNTER(Counter, DEBUG_TYPE, "Which kernels are merged");

namespace {

/// Larger kernels run out of registers.
constexpr unsigned MaxTerms = 17, MaxOperandBits = 4400;

/// Coefficient / x^Shift times one or two values.
struct Summand {
  BigInt Coefficient;
  unsigned Shift;
  SmallVector<Value *, 2> Factors;
};
using Summands = SmallVector<Summand, 4>;

/// The values whose exclusive or an operand is.
struct Parts {
  /// Those that nothing else reads, and that are whole.
  SmallVector<CallInst *, 2> Kernels;
  SmallVector<LowBits, 2> Others;
};

class Merger {
public:
  Merger(const LoopInfo &Loops, Diagnostics &Report)
      : Loops(Loops), Report(Report) {}
  void merge(Instruction &I);
  void eraseUnused() {
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
  }

private:
  void split(Value *V, unsigned Bits, bool IsAlone, Parts &Into) const;
  Parts partsOf(Value *V) const;
  bool isFixed(Value *V) const;
  Value *join(ArrayRef<LowBits> Others);
  CallInst *create(Instruction *Before, const Summands &Sum);
  Value *nextPower(const Summand &Inner, Value *Factor);
  bool expandLinear(const Summand &S, Summands &Into);
  bool expandProduct(Summand S, Summands &Into);

  const LoopInfo &Loops;
  Diagnostics &Report;
  Instruction *Root = nullptr;
  BigInt Modulus;
  /// The kernels that the validator is to look into.
  SmallPtrSet<Value *, 16> Opened;
  SmallVector<WeakTrackingVH> Unused;
  /// By modulus, shift, base and place. The base comes first.
  std::map<std::tuple<BigInt, unsigned, Value *, Instruction *>,
           SmallVector<WeakVH>>
      Powers;
};

} // namespace

static Summands summandsOf(CallInst &Call) {
  const KernelSpec &Spec = *kernelSpec(&Call);
  Summands Sum;
  for (const Term &T : Spec.Terms) {
    Summand &S = Sum.emplace_back(Summand{T.Coefficient, Spec.RBits});
    for (unsigned Factor : T.Factors)
      S.Factors.push_back(Call.getArgOperand(Factor));
  }
  return Sum;
}

void Merger::split(Value *V, unsigned Bits, bool IsAlone, Parts &Into) const {
  LowBits Low = lowBitsOf(V);
  Low.Bits =
      std::min({Low.Bits, Bits, activeBits(Low.Source, Root->getDataLayout())});
  for (; V != Low.Source; V = cast<Instruction>(V)->getOperand(0))
    IsAlone &= V == Root || V->hasOneUse();
  auto *I = dyn_cast<Instruction>(V);
  IsAlone &=
      I && (I == Root || I->hasOneUse()) && I->getParent() == Root->getParent();
  if (IsAlone && I->getOpcode() == Instruction::Xor)
    for (Value *Half : I->operands())
      split(Half, Low.Bits, IsAlone, Into);
  else if (IsAlone && isBinaryKernel(I) && widthOf(I) <= Low.Bits &&
           (Modulus.isZero() || kernelSpec(I)->Modulus == Modulus ||
            kernelSpec(I)->isExactProduct()))
    Into.Kernels.push_back(cast<CallInst>(I));
  else
    Into.Others.push_back(Low);
}

Parts Merger::partsOf(Value *V) const {
  Parts Found;
  split(V, widthOf(V), /*IsAlone=*/true, Found);
  return Found;
}

bool Merger::isFixed(Value *V) const {
  const Loop *L = Loops.getLoopFor(Root->getParent());
  return L && L->getLoopPreheader() && L->isLoopInvariant(V);
}

Value *Merger::join(ArrayRef<LowBits> Others) {
  IRBuilder<> B(Root);
  unsigned Widest = 1;
  for (const LowBits &Each : Others)
    Widest = std::max(Widest, Each.Bits);
  Value *Sum = nullptr;
  for (auto [Source, Bits] : Others) {
    Value *X = B.CreateZExt(B.CreateTrunc(Source, B.getIntNTy(Bits)),
                            B.getIntNTy(Widest));
    Sum = Sum ? B.CreateXor(Sum, X) : X;
  }
  return Unused.emplace_back(Sum);
}

CallInst *Merger::create(Instruction *Before, const Summands &Sum) {
  KernelSpec Spec{Strategy::Carryless, Modulus};
  Spec.Limit = BigInt::ones(binary::degree(Modulus));
  for (const Summand &S : Sum)
    Spec.RBits = std::max(Spec.RBits, S.Shift);
  SmallVector<Value *> Operands;
  for (const Summand &S : Sum) {
    Term &T = Spec.Terms.emplace_back(
        Term{S.Coefficient << (Spec.RBits - S.Shift), {}, Spec.RBits != 0});
    for (Value *Factor : S.Factors) {
      auto *Same = find_if(Operands, [&](Value *Known) {
        return lowBitsOf(Known).Source == lowBitsOf(Factor).Source &&
               lowBitsOf(Known).Bits == lowBitsOf(Factor).Bits;
      });
      T.Factors.push_back(Same - Operands.begin());
      if (Same == Operands.end()) {
        Operands.push_back(Factor);
        Spec.OperandMax.push_back(BigInt::ones(widthOf(Factor)));
      }
    }
    sort(T.Factors);
  }
  IRBuilder<> B(Before);
  B.SetCurrentDebugLocation(Root->getDebugLoc());
  CallInst *Call = createKernel(B, Spec, Operands);
  Unused.emplace_back(Call);
  return Call;
}

/// The power of \p Factor after the one in \p Inner, made before the loop. Null
/// if Inner has none.
Value *Merger::nextPower(const Summand &Inner, Value *Factor) {
  Instruction *Before =
      Loops.getLoopFor(Root->getParent())->getLoopPreheader()->getTerminator();
  SmallVector<WeakVH> &Known = Powers[{Modulus, Inner.Shift, Factor, Before}];
  if (Known.empty() || is_contained(Known, nullptr))
    Known = {Factor};
  auto *Last = find(Known, Inner.Factors[isFixed(Inner.Factors[1])]);
  if (Last == Known.end() || Inner.Coefficient != 1)
    return nullptr;
  // Halves make the powers wait less for each other.
  size_t Next = Last - Known.begin() + 1;
  if (Next == Known.size())
    Known.emplace_back(create(
        Before, {{1, Inner.Shift, {Known[Next / 2], Known[(Next - 1) / 2]}}}));
  Opened.insert(Known.begin() + 1, Known.end());
  return Known[Next];
}

bool Merger::expandLinear(const Summand &S, Summands &Into) {
  Parts Found = partsOf(S.Factors[0]);
  if (Found.Kernels.empty())
    return false;
  for (CallInst *Kernel : Found.Kernels) {
    Opened.insert(Kernel);
    for (const Summand &Inner : summandsOf(*Kernel))
      Into.push_back({binary::multiply(S.Coefficient, Inner.Coefficient),
                      S.Shift + Inner.Shift, Inner.Factors});
  }
  if (!Found.Others.empty())
    Into.push_back({S.Coefficient, S.Shift, {join(Found.Others)}});
  return true;
}

bool Merger::expandProduct(Summand S, Summands &Into) {
  if (isFixed(S.Factors[0]))
    std::swap(S.Factors[0], S.Factors[1]);
  Parts Found = partsOf(S.Factors[0]);
  if (!isFixed(S.Factors[1]) || Found.Kernels.size() != 1)
    return false;
  Summands Inner = summandsOf(*Found.Kernels[0]);
  auto Scales = [&](const Summand &Each) {
    return Each.Factors.size() == 2 &&
           isFixed(Each.Factors[0]) != isFixed(Each.Factors[1]) &&
           nextPower(Each, S.Factors[1]);
  };
  if (kernelSpec(Found.Kernels[0])->Modulus != Modulus ||
      !all_of(Inner, Scales))
    return false;
  Opened.insert(Found.Kernels[0]);
  auto Add = [&](ArrayRef<LowBits> Sum, Value *Factor) {
    if (!Sum.empty())
      Into.push_back({S.Coefficient, S.Shift, {join(Sum), Factor}});
  };
  for (const Summand &Each : Inner) {
    Value *Changing = Each.Factors[isFixed(Each.Factors[0])],
          *Power = nextPower(Each, S.Factors[1]);
    Parts Halves = partsOf(Changing);
    // The running value has a product of its own, which alone must wait for it.
    if (Halves.Kernels.empty() && Halves.Others.size() == 2 &&
        widthOf(Changing) > NarrowBits &&
        any_of(Halves.Others,
               [](const LowBits &X) { return isa<PHINode>(X.Source); }))
      for (const LowBits &Half : Halves.Others)
        Add(Half, Power);
    else
      Into.push_back({S.Coefficient, S.Shift, {Changing, Power}});
  }
  Add(Found.Others, S.Factors[1]);
  return true;
}

void Merger::merge(Instruction &I) {
  Root = &I;
  Modulus = 0;
  Opened = {Root};
  Summands Old = {{1, 0, {Root}}}, New;
  if (isBinaryKernel(Root)) {
    Old = summandsOf(cast<CallInst>(I));
    Modulus = kernelSpec(Root)->Modulus;
  } else {
    // An exclusive or joins two kernels, or one and its accumulator.
    Parts Found = partsOf(Root);
    bool Accumulates =
        Found.Others.size() == 1 && isa<PHINode>(Found.Others[0].Source);
    if (Found.Kernels.size() + Accumulates < 2)
      return;
    Modulus = kernelSpec(Found.Kernels[0])->Modulus;
    unsigned Bits = binary::degree(Modulus);
    if (any_of(
            Found.Kernels,
            [&](CallInst *K) { return kernelSpec(K)->Modulus != Modulus; }) ||
        activeBits(Root, I.getDataLayout()) > Bits)
      return;
  }

  bool Changed = false;
  for (const Summand &S : Old)
    if (S.Factors.size() == 1 ? expandLinear(S, New) : expandProduct(S, New))
      Changed = true;
    else
      New.push_back(S);
  unsigned Bits = 0;
  for (const Summand &S : New)
    for (Value *Factor : S.Factors)
      Bits += widthOf(Factor);
  if (!Changed || New.size() > MaxTerms ||
      (New.size() > Old.size() && Bits > MaxOperandBits))
    return;

  if (!DebugCounter::shouldExecute(Counter))
    return;
  // What waits for the last iteration comes last.
  if (auto *Carried = find_if(
          New, [](const Summand &S) { return isa<PHINode>(S.Factors[0]); });
      Carried != New.end())
    std::rotate(Carried, Carried + 1, New.end());
  CallInst *Merged = create(Root, New);
  Opened.insert(Merged);
  if (check::Flaw Flaw = check::validateBinary(I, *Merged, Opened))
    return Report.fallback(I, "the validator rejected a rewrite modulo " +
                                  binary::readable(Modulus) + ", because " +
                                  *Flaw + "; the slower code stays");
  I.replaceAllUsesWith(IRBuilder<>(Root).CreateZExt(Merged, I.getType()));
  ++NumMerged;
  // Its operands are to count as read by the new kernel alone.
  RecursivelyDeleteTriviallyDeadInstructions(Root);
}

static void mergeSums(Function &F, FunctionAnalysisManager &FAM,
                      Diagnostics &Report) {
  SmallVector<WeakVH> Roots;
  for (Instruction &I : instructions(F))
    if (isBinaryKernel(&I) ||
        (I.getOpcode() == Instruction::Xor && I.getType()->isIntegerTy()))
      Roots.emplace_back(&I);
  if (none_of(Roots, isBinaryKernel))
    return;
  // These would count as readers.
  for (BasicBlock &Block : F)
    for (Instruction &I : make_early_inc_range(reverse(Block)))
      if (isa<CastInst>(I) && I.use_empty())
        I.eraseFromParent();
  Merger Sums(FAM.getResult<LoopAnalysis>(F), Report);
  for (Value *Root : Roots)
    if (Root && !Root->use_empty())
      Sums.merge(*cast<Instruction>(Root));
  Sums.eraseUnused();
}

PreservedAnalyses BinarySumsPass::run(Module &M, ModuleAnalysisManager &AM) {
  if (!hasRingOps(M))
    return PreservedAnalyses::all();
  for (Function &F : functionsOf(M))
    mergeSums(F, functionAnalyses(M, AM), lasting<Diagnostics>(M, AM));
  eraseUnusedPseudoIntrinsics(M);
  return PreservedAnalyses::none();
}

} // namespace modfold
