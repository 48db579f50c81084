// Decides which kernels are inlined. A call costs a few stores and loads, and
// an inlined product costs compile time and room in the instruction cache.

#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Kernels.h"
#include "modfold/Lower/RunTime/Procedures.h"
#include "modfold/Lower/Split.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace modfold {
namespace {

/// LLVM's time grows faster than the length of a block, so in a huge function
/// even the smallest kernels become calls.
constexpr unsigned TinyBudget = 4000;
/// So do its selects, after this many.
constexpr unsigned SelectsPerBlock = 256;

/// Short divisions and their preparations are inlined up to this number.
constexpr unsigned MaxDivisionSteps = 32;

/// Among this many calls, a sum goes from memory to memory anyway, and the
/// instruction cache matters more than its call.
constexpr int Crowd = 24;
/// A sum of this many words is still no longer than its call.
constexpr unsigned FewWords = 4;

/// The kernel calls of one loop, or those outside all loops.
struct Region {
  SmallVector<const CallInst *> Products, Additions, Tiny;
  unsigned Cost = 0;
  uint64_t Frequency = 0;
};

} // namespace

CallSet placeKernels(Function &F, const KernelLibrary &Library,
                     FunctionAnalysisManager &AM) {
  InliningLimits Limits = Target::of(F).inliningLimits();
  LoopInfo &Loops = AM.getResult<LoopAnalysis>(F);
  BlockFrequencyInfo &Frequencies = AM.getResult<BlockFrequencyAnalysis>(F);
  MapVector<Loop *, Region> ByLoop;
  unsigned Large = 0;
  CallSet Outlined;
  // In loops, and outside them.
  SmallVector<const CallInst *> Divisions[2];
  for (Instruction &I : instructions(F)) {
    if (std::optional<Procedure> Called = Procedure::of(&I)) {
      auto *Call = cast<CallInst>(&I);
      if (!Called->isShort() ||
          (Limits.AllowsCalls && Call->hasFnAttr(Attribute::Cold)))
        Outlined.insert(Call);
      else
        Divisions[!Loops.getLoopFor(I.getParent())].push_back(Call);
    }
    if (!isKernel(&I) || foldsInVectors(I))
      continue;
    auto *Call = cast<CallInst>(&I);
    const Kernel &K = Library.kernel(*Call);
    if (Limits.AllowsCalls && K.Cost > Limits.Call &&
        Call->hasFnAttr(Attribute::Cold)) {
      Outlined.insert(Call);
      continue;
    }
    Region &R = ByLoop[Loops.getLoopFor(I.getParent())];
    R.Cost += K.Cost;
    R.Frequency = std::max(
        R.Frequency, Frequencies.getBlockFreq(I.getParent()).getFrequency());
    Large += K.Cost > Limits.Call;
    bool IsProduct =
        K.Cost > (K.Spec.multiplies() ? Limits.SmallProduct : Limits.LargeSum);
    (IsProduct              ? R.Products
     : K.Cost > Limits.Call ? R.Additions
                            : R.Tiny)
        .push_back(Call);
  }

  DenseMap<const Loop *, unsigned> WithInnerLoops;
  for (auto &[L, R] : ByLoop) {
    if (L && R.Cost > Limits.Call)
      L->setLoopAlreadyUnrolled();
    for (const Loop *Around = L; Around; Around = Around->getParentLoop())
      WithInnerLoops[Around] += R.Cost;
  }
  if (!Limits.AllowsCalls)
    return Outlined;
  size_t Steps = 0;
  for (ArrayRef<const CallInst *> Some : Divisions)
    if (Steps += Some.size(); Steps > MaxDivisionSteps)
      Outlined.insert(Some.begin(), Some.end());

  auto Regions = ByLoop.takeVector();
  sort(Regions, [](const auto &A, const auto &B) {
    return A.second.Frequency * A.second.Cost >
           B.second.Frequency * B.second.Cost;
  });
  bool ForSize = F.hasOptSize() || F.hasOptNone();
  unsigned ProductsLeft = ForSize ? 0 : Limits.Products;
  unsigned AdditionsLeft = ForSize ? 0 : Limits.Additions;
  unsigned TinyLeft = TinyBudget;
  auto Place = [&](const CallInst *Call, bool Wanted, unsigned &Left) {
    unsigned Cost = Library.kernel(*Call).Cost;
    if (Wanted && Cost <= Left)
      Left -= Cost;
    else
      Outlined.insert(Call);
  };
  for (auto &[L, R] : Regions) {
    bool IsHot = L && WithInnerLoops[L] <= Limits.Products &&
                 R.Cost <= std::min(Limits.Loop, ProductsLeft);
    for (const CallInst *Call : R.Products)
      Place(Call,
            (IsHot || Large == 1) &&
                Library.kernel(*Call).Cost <= Limits.LargeProduct,
            ProductsLeft);
    bool IsCrowded = count_if(R.Products, [&](const CallInst *Call) {
                       return Outlined.contains(Call);
                     }) >= Crowd;
    for (const CallInst *Call : R.Additions)
      Place(Call, !IsCrowded, AdditionsLeft);
    for (const CallInst *Call : R.Tiny)
      Place(Call,
            !IsCrowded || Library.kernel(*Call).Code.Result.size() <= FewWords,
            TinyLeft);
  }
  for (BasicBlock &Block : F) {
    unsigned Selects = 0;
    for (Instruction &I : Block)
      if (isa<SelectInst>(I) && isWide(&I) && ++Selects > SelectsPerBlock &&
          modeOf(F) == Mode::ConstantTime)
        Outlined.insert(&I);
  }
  return Outlined;
}

} // namespace modfold
