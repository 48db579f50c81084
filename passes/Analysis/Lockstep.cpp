#include "modfold/Analysis/Lockstep.h"
#include "modfold/IR/Loops.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ScalarEvolutionNormalization.h"

using namespace llvm;

namespace modfold {

bool isPlainAccess(const Instruction &I) {
  auto *Element = dyn_cast<IntegerType>(I.getAccessType());
  return Element && !I.isVolatile() && !I.isAtomic() &&
         !getLoadStorePointerOperand(&I)->getType()->getPointerAddressSpace() &&
         (is_contained({8U, 16U, 32U}, Element->getBitWidth()) ||
          Element->getBitWidth() % 64 == 0);
}

namespace {

class LockstepFinder {
public:
  LockstepFinder(Loop &L, FunctionAnalysisManager &AM)
      : L(L), F(*L.getHeader()->getParent()), AM(AM),
        SE(AM.getResult<ScalarEvolutionAnalysis>(F)) {}
  Attempt<Lockstep> run();

private:
  bool varies(Value *V) const { return Varying.contains(V); }
  std::optional<int64_t> stepOf(Instruction &I);
  void findData();
  std::optional<Obstacle> check(Instruction &I);
  bool isKnownEarly(Value *V, unsigned Depth = 12) const;
  bool mayMeetStore(LoadInst &Load);

  Loop &L;
  Function &F;
  FunctionAnalysisManager &AM;
  ScalarEvolution &SE;
  SetVector<Value *> Varying;
  Lockstep Found;
};

} // namespace

std::optional<int64_t> LockstepFinder::stepOf(Instruction &I) {
  if (!SE.isSCEVable(I.getType()))
    return std::nullopt;
  const SCEV *Now = SE.getSCEV(&I);
  if (SCEVExprContains(Now, [&](const SCEV *Part) {
        return isa<SCEVUnknown>(Part) &&
               varies(cast<SCEVUnknown>(Part)->getValue());
      }))
    return std::nullopt;
  return smallConstant(
      SE.getMinusSCEV(denormalizeForPostIncUse(Now, {&L}, SE), Now), 24);
}

void LockstepFinder::findData() {
  SetVector<Value *> Data;
  // The test that ends the loop is then data which nothing needs.
  for (Value *V : Varying)
    if (std::optional<int64_t> Step = stepOf(*cast<Instruction>(V)))
      Found.Steps[V] = *Step;
    else if (!isa<BranchInst>(V))
      Data.insert(V);
  Data.insert(Found.Stores.begin(), Found.Stores.end());
  addUsersIn(L, Data);
  Found.Data.insert(Data.begin(), Data.end());
}

std::optional<Obstacle> LockstepFinder::check(Instruction &I) {
  BasicBlock *Latch = L.getLoopLatch();
  if (isa<PHINode>(I) && I.getParent() == L.getHeader() && Found.isData(&I))
    return Obstacle::Carried;
  // The counters are the only values that leave an iteration.
  if (any_of(I.users(),
             [&](User *U) { return !L.contains(cast<Instruction>(U)); }))
    return Obstacle::Carried;
  if (I.isTerminator())
    return isa<BranchInst>(I) && (!varies(&I) || I.getParent() == Latch)
               ? std::nullopt
               : std::optional(Obstacle::Branch);
  if (Value *Address = getLoadStorePointerOperand(&I)) {
    if (Found.isData(Address))
      return Obstacle::Index;
    if (I.isVolatile() || I.isAtomic() || I.getAccessType()->isScalableTy() ||
        Address->getType()->getPointerAddressSpace() ||
        (Found.isData(&I) && !isPlainAccess(I)))
      return Obstacle::Access;
    if (isa<StoreInst>(I) && I.getParent() != Latch)
      return Obstacle::InnerStore;
    if (isa<StoreInst>(I) && !isKnownEarly(Address))
      return Obstacle::Index;
    return std::nullopt;
  }
  auto *Call = dyn_cast<CallBase>(&I);
  if (!isHint(I) && (I.mayReadOrWriteMemory() || I.mayHaveSideEffects() ||
                     isa<AllocaInst>(I) || (Call && Call->isConvergent())))
    return obstacleIn(I);
  return std::nullopt;
}

/// Whether \p V can be had at the start of an iteration.
bool LockstepFinder::isKnownEarly(Value *V, unsigned Depth) const {
  auto *I = dyn_cast<Instruction>(V);
  if (L.isLoopInvariant(V) || isa<PHINode>(I))
    return L.isLoopInvariant(V) || I->getParent() == L.getHeader();
  return Depth && all_of(I->operands(), [&](Value *Part) {
           return isKnownEarly(Part, Depth - 1);
         });
}

bool LockstepFinder::mayMeetStore(LoadInst &Load) {
  AAResults &Aliases = AM.getResult<AAManager>(F);
  // A pointer that the loop loads may be another in each iteration, but only
  // after a store has met that load.
  return any_of(Found.Stores, [&](StoreInst *Store) {
    return mayOverwrite(*Store, Load, L, Aliases);
  });
}

Attempt<Lockstep> LockstepFinder::run() {
  BasicBlock *Latch = L.getLoopLatch();
  // A load may move ahead of an inner loop only if that loop ends.
  if (!Latch || L.getExitingBlock() != Latch ||
      isa<SCEVCouldNotCompute>(SE.getBackedgeTakenCount(&L)) ||
      any_of(L.getLoopsInPreorder(), [&](const Loop *Inner) {
        return !isMustProgress(Inner) &&
               isa<SCEVCouldNotCompute>(
                   SE.getSymbolicMaxBackedgeTakenCount(Inner));
      }))
    return Obstacle::Length;
  LoopBlocksRPO Order(&L);
  Order.perform(&AM.getResult<LoopAnalysis>(F));
  append_range(Found.Blocks, Order);
  for (Instruction &I : *Latch)
    if (auto *Store = dyn_cast<StoreInst>(&I))
      Found.Stores.push_back(Store);
  for (PHINode &Phi : L.getHeader()->phis())
    Varying.insert(&Phi);
  addUsersIn(L, Varying);
  if (any_of(drop_begin(L.getLoopsInPreorder()), [&](const Loop *Inner) {
        BasicBlock *Last = Inner->getExitingBlock();
        return Last && varies(Last->getTerminator());
      }))
    return Obstacle::InnerLength;
  findData();
  for (BasicBlock *Block : Found.Blocks)
    for (Instruction &I : *Block)
      if (std::optional<Obstacle> Why = check(I))
        return *Why;

  // In the last block, data is read and written in the source's order.
  for (BasicBlock *Block : Found.Blocks)
    for (Instruction &I : *Block)
      if (auto *Load = dyn_cast<LoadInst>(&I);
          Load && !(Block == Latch && Found.isData(Load)) &&
          mayMeetStore(*Load)) {
        if (Block == Latch && Found.Stores.front()->comesBefore(Load))
          return Obstacle::Overlaps;
        Found.Exposed.push_back(Load);
      }
  return std::move(Found);
}

Attempt<Lockstep> Lockstep::of(Loop &L, FunctionAnalysisManager &AM) {
  return LockstepFinder(L, AM).run();
}

} // namespace modfold
