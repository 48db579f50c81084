// Which units a function still needs once some results are computed afresh.

#include "modfold/Prepare/Powers/Evaluation.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace modfold {

bool isReplaceable(const Evaluation &E, const Value *V) {
  if (const Power *P = E.powerOf(V))
    return P->isReduced();
  auto Found = E.Facts.find(V);
  return Found != E.Facts.end() &&
         std::holds_alternative<ConstantInt *>(Found->second);
}

Liveness findLiveUnits(const Function &F, const Evaluation &E,
                       const UnitSet &Cuts) {
  DenseMap<const Value *, SmallVector<const Unit *>> Writers;
  for (const Unit &U : E.Units)
    for (Value *Object : make_first_range(U.Written))
      Writers[Object].push_back(&U);

  Liveness Live;
  SmallVector<const Value *> Needed;
  auto Keep = [&](const Unit *U) {
    if (Live.Kept.insert(U).second)
      for (Instruction *I : U->Body)
        for (Value *Operand : I->operands())
          if (E.UnitOf.lookup(Operand) != U)
            Needed.push_back(Operand);
  };
  for (const Instruction &I : instructions(F))
    if (!E.UnitOf.contains(&I))
      append_range(Needed, I.operand_values());

  while (!Needed.empty()) {
    const Value *V = Needed.pop_back_val();
    if (auto Found = Writers.find(V); Found != Writers.end())
      for_each(std::exchange(Found->second, {}), Keep);
    const Unit *U = E.UnitOf.lookup(V);
    if (Cuts.contains(U) && isReplaceable(E, V)) {
      Live.Replaced.insert(U);
      if (const Power *P = E.powerOf(V))
        Needed.push_back(P->Base);
    } else if (U) {
      Keep(U);
    }
  }
  return Live;
}

/// Leads control straight to the loop's exit, whose phis stay as they are.
static void bypassLoop(const Unit &Loop) {
  Loop.Entry->setSuccessor(0, Loop.Exiting);
  Instruction *Old = Loop.Exiting->getTerminator();
  bool KeptEdge = false;
  for (BasicBlock *Next : successors(Old))
    if (Next != Loop.Exit || std::exchange(KeptEdge, true))
      Next->removePredecessor(Loop.Exiting, /*KeepOneInputPHIs=*/true);
  ReplaceInstWithInst(Old, BranchInst::Create(Loop.Exit));
}

void eraseDeadUnits(Function &F, const Evaluation &E, const UnitSet &Kept) {
  SmallVector<const Unit *> Loops;
  for (const Unit &U : E.Units) {
    if (Kept.contains(&U))
      continue;
    for (Instruction *I : U.Body)
      if (!I->isTerminator()) {
        I->replaceAllUsesWith(PoisonValue::get(I->getType()));
        I->eraseFromParent();
      }
    if (U.Exit)
      Loops.push_back(&U);
  }
  for_each(make_pointee_range(Loops), bypassLoop);
  EliminateUnreachableBlocks(F);
}

} // namespace modfold
