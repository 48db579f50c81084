// An extension field is written as a tower of small functions. Its products can
// share reductions, or lanes, only within one block. So the lower floors are
// inlined, and their short loops are unrolled.

#include "modfold/Analysis/Reduction.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Calls/Calls.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include <map>

using namespace llvm;

namespace modfold {

/// For one function. A product in a field of degree 12 has about 280.
static constexpr int MaxTowerRemainders = 400;
/// The degree of an extension, over the floor below.
static constexpr unsigned MaxTrips = 6;
/// A formula has few instructions but those around its remainders.
static constexpr unsigned InstructionsPerRemainder = 32;

/// The remainders in \p Block, if it is a formula: field arithmetic in which no
/// product waits for another. Otherwise zero.
static unsigned formulaSize(const BasicBlock &Block) {
  DenseSet<const Value *> AfterProduct;
  unsigned Remainders = 0;
  for (const Instruction &I : Block) {
    if (isa<CallBase>(I) && !isa<IntrinsicInst>(I))
      return 0;
    Remainders += isa_and_nonnull<Constant>(modulusOf(&I));
    bool Waits = any_of(I.operands(),
                        [&](Value *V) { return AfterProduct.contains(V); });
    bool Multiplies = I.getOpcode() == Instruction::Mul && isWide(&I) &&
                      none_of(I.operands(), IsaPred<Constant>);
    if (Waits && Multiplies)
      return 0;
    if (Waits || Multiplies)
      AfterProduct.insert(&I);
  }
  return Block.sizeWithoutDebug() <= InstructionsPerRemainder * Remainders
             ? Remainders
             : 0;
}

unsigned countRemainders(const Function &F) {
  return count_if(instructions(F),
                  [](const Instruction &I) { return modulusOf(&I); });
}

/// How many more remainders \p F may take.
static int roomIn(const Function &F) {
  return MaxTowerRemainders - int(countRemainders(F));
}

/// Takes all the calls of a function or none, the smallest total first.
static bool inlineFormulas(Function &F, FunctionAnalysisManager &FAM) {
  MapVector<Function *, SmallVector<CallBase *>> Calls;
  for (Instruction &I : instructions(F))
    if (Function *Callee = calleeOf(I); Callee && Callee != &F &&
                                        Callee->size() == 1 &&
                                        !cast<CallBase>(I).isNoInline())
      Calls[Callee].push_back(cast<CallBase>(&I));
  std::multimap<int, ArrayRef<CallBase *>> BySize;
  for (auto &[Callee, Sites] : Calls)
    if (unsigned Size = formulaSize(Callee->front()))
      BySize.emplace(Size * Sites.size(), Sites);

  bool Changed = false;
  int Room = BySize.empty() ? 0 : roomIn(F);
  for (auto [Size, Sites] : BySize) {
    Room -= Size;
    Changed |= Room >= 0 && inlineCalls(Sites, FAM);
  }
  return Changed;
}

/// Whether each iteration of \p L works on other coefficients.
static bool isOverCoefficients(const Loop &L) {
  return none_of(*L.getHeader(), [&](const Instruction &I) {
    const auto *Store = dyn_cast<StoreInst>(&I);
    return Store ? L.isLoopInvariant(Store->getPointerOperand())
                 : isa<PHINode>(I) && isWide(&I);
  });
}

static bool unrollFormulas(Function &F, FunctionAnalysisManager &FAM) {
  int Room = roomIn(F);
  bool Marked = false;
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    int Size = L->getNumBlocks() == 1 ? formulaSize(*L->getHeader()) : 0;
    if (!Size || !isOverCoefficients(*L) ||
        hasUnrollTransformation(L) != TM_Unspecified)
      continue;
    int Trips =
        FAM.getResult<ScalarEvolutionAnalysis>(F).getSmallConstantTripCount(L);
    if (!Trips || Trips > int(MaxTrips) || Size * (Trips - 1) > Room)
      continue;
    Room -= Size * (Trips - 1);
    addStringMetadataToLoop(L, "llvm.loop.unroll.count", Trips);
    Marked = true;
  }
  if (Marked) {
    FunctionPassManager Passes;
    Passes.addPass(LoopUnrollPass({/*OptLevel=*/2, /*OnlyWhenForced=*/true}));
    Passes.run(F, FAM);
  }
  return Marked;
}

void flattenTowers(Module &M, FunctionAnalysisManager &FAM) {
  for (Function *F : calleesFirst(M)) {
    if (F->hasOptNone() || F->hasOptSize())
      continue;
    if (inlineFormulas(*F, FAM))
      tidyAfterInlining(*F, FAM);
    if (countRemainders(*F) && unrollFormulas(*F, FAM))
      tidyAfterInlining(*F, FAM);
  }
}

} // namespace modfold
