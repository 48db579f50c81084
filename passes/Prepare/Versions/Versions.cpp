#include "modfold/Prepare/Versions/Versions.h"
#include "modfold/Analysis/Moduli.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Wide.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace modfold {

/// In instructions.
static constexpr unsigned MaxCopiedLoop = 800;

bool LoopVersions::prepare(Loop &L) {
  SmallVector<Instruction *, 0> Code = codeOf(L);
  if (Code.size() > MaxCopiedLoop || !L.isSafeToClone() ||
      any_of(Code, [](Instruction *I) {
        return I->getType()->isTokenTy() ||
               (isa<CallBase>(I) && cast<CallBase>(I)->isConvergent());
      }))
    return false;
  normalise(L, FAM);
  return L.isLoopSimplifyForm();
}

BranchInst *LoopVersions::add(Loop &L) {
  BasicBlock *Test = L.getLoopPreheader();
  LoopInfo &Loops = FAM.getResult<LoopAnalysis>(F);
  DominatorTree &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  BasicBlock *Entry = SplitBlock(Test, Test->getTerminator(), &DT, &Loops);
  SmallVector<BasicBlock *> Exits, Copies;
  L.getUniqueExitBlocks(Exits);
  ValueToValueMapTy Map;
  Loop *Copy =
      cloneLoopWithPreheader(Entry, Test, &L, Map, ".any", &Loops, &DT, Copies);
  remapInstructionsInBlocks(Copies, Map);
  Copied.insert(Copies.begin(), Copies.end());
  for (BasicBlock *Exit : Exits)
    for (PHINode &Phi : Exit->phis())
      for (unsigned Index : seq(Phi.getNumIncomingValues())) {
        Value *Last = Phi.getIncomingValue(Index), *Twin = Map.lookup(Last);
        Phi.addIncoming(Twin ? Twin : Last,
                        cast<BasicBlock>(Map[Phi.getIncomingBlock(Index)]));
      }
  auto *Branch = BranchInst::Create(Entry, Copy->getLoopPreheader(),
                                    ConstantInt::getFalse(F.getContext()));
  Branch->setMetadata(LLVMContext::MD_prof,
                      MDBuilder(F.getContext()).createBranchWeights(15, 1));
  ReplaceInstWithInst(Test->getTerminator(), Branch);
  DT.recalculate(F);
  FAM.getResult<ScalarEvolutionAnalysis>(F).forgetAllLoops();
  return Branch;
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
