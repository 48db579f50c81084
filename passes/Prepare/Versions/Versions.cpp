#include "modfold/Prepare/Versions/Versions.h"
#include "modfold/Analysis/Moduli.h"
#include "modfold/IR/Loops.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace modfold {

Loop &LoopVersions::copyAfter(const BranchInst &Test) const {
  BasicBlock *Header = Test.getSuccessor(1)->getSingleSuccessor();
  return *get<LoopAnalysis>().getLoopFor(Header);
}

BranchInst *LoopVersions::add(Loop &L) {
  BranchInst *Branch = addVersion(L, FAM);
  Loop &Copy = copyAfter(*Branch);
  Copied.insert(Copy.block_begin(), Copy.block_end());
  return Branch;
}

void LoopVersions::keepScalar(BranchInst &Branch) {
  addStringMetadataToLoop(&copyAfter(Branch), "llvm.loop.vectorize.width", 1);
}

SmallVector<Loop *> LoopVersions::loops() const {
  SmallVector<Loop *> All(FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder());
  erase_if(All, [&](Loop *L) { return Copied.contains(L->getHeader()); });
  return All;
}

void resumeIn(BasicBlock &Rest, BasicBlock &From, const Loop &L) {
  BasicBlock *Test = Rest.getSinglePredecessor();
  assert(Test && "only the test has led here so far");
  IRBuilder<> B(&Rest.front());
  for (auto [Phi, Twin] :
       zip_equal(L.getHeader()->phis(), Rest.getSingleSuccessor()->phis())) {
    PHINode *Start = B.CreatePHI(Phi.getType(), 2);
    Start->addIncoming(Twin.getIncomingValueForBlock(&Rest), Test);
    Start->addIncoming(Phi.getIncomingValueForBlock(L.getLoopLatch()), &From);
    Twin.setIncomingValueForBlock(&Rest, Start);
  }
}

bool forEachLoop(Function &F, FunctionAnalysisManager &FAM,
                 function_ref<bool(Loop &, LoopVersions &)> Change) {
  LoopVersions Versions(F, FAM);
  SmallVector<WeakVH> Headers(map_range(
      Versions.loops(), [](Loop *L) -> Value * { return L->getHeader(); }));
  bool Changed = false;
  for (Value *Header : Headers)
    if (Loop *L = FAM.getResult<LoopAnalysis>(F).getLoopFor(
            cast_or_null<BasicBlock>(Header));
        L && L->getHeader() == Header && Change(*L, Versions)) {
      FAM.invalidate(F, PreservedAnalyses::none());
      Changed = true;
    }
  return Changed;
}

bool versionLoopsOnModuli(Function &F, FunctionAnalysisManager &FAM) {
  if (F.hasOptSize() || F.hasOptNone() ||
      none_of(instructions(F), [](Instruction &I) { return modulusOf(&I); }))
    return false;
  LoopVersions Versions(F, FAM);
  bool Changed = versionOnAddresses(Versions);
  Changed |= versionOnLengths(Versions);
  Changed |= versionOnContents(Versions);
  if (!Changed)
    return false;
  // A version that could not be given a test is dead.
  removeUnreachableBlocks(F);
  FAM.invalidate(F, PreservedAnalyses::none());
  return true;
}

} // namespace modfold
