// Says why a secret could not be repaired, and what to change.

#include "modfold/Analysis/DataFlow.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/Prepare/Secrets/Repairs.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace modfold {

/// The first instruction of \p Blocks or their callees that cannot run out of
/// turn. One that never returns comes before all others.
static Instruction *findCulprit(ArrayRef<BasicBlock *> Blocks, Obstacle &Why,
                                unsigned Depth = 8) {
  Objects Memory;
  Speculation Runner(Memory, /*Trusts=*/true);
  Instruction *First = nullptr;
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block) {
      SmallVector<Access> Accesses;
      double Work = 0;
      bool Ends = isa<CallBase>(I) && cast<CallBase>(I).doesNotReturn();
      if ((First && !Ends) || isa<ReturnInst, AllocaInst, UnreachableInst>(I))
        continue;
      if (Obstacle Own = Runner.study(I, Accesses, Work)) {
        Why = Own;
        First = &I;
      }
      if (Ends)
        return First;
    }
  Function *Callee = functionCalledBy(First);
  Instruction *Inner =
      Callee && isFollowed(*Callee) && Depth
          ? findCulprit(to_vector(make_pointer_range(*Callee)), Why, Depth - 1)
          : nullptr;
  return Inner ? Inner : First;
}

static void reportChoice(const Choice &Left, const Secrets &Marks,
                         Diagnostics &Report) {
  auto &Branch = *cast<Instruction>(Left.Branch);
  BasicBlock *Head = Branch.getParent();
  Value *Condition = conditionOf(*Head);
  if (*Left.Why == NoPublicBound)
    return reportSecret(
        Marks, Branch, Condition,
        "a secret decides when this loop ends, and it has no public bound; "
        "count to a public limit and break on the secret, or declassify the "
        "condition",
        Report);

  BasicBlock *Merge =
      PostDominatorTree(*Head->getParent())[Head]->getIDom()->getBlock();
  SmallSetVector<BasicBlock *, 16> Arms;
  for (unsigned Next = 0; Next <= Arms.size(); ++Next)
    for (BasicBlock *To : successors(Next ? Arms[Next - 1] : Head))
      if (To != Merge)
        Arms.insert(To);
  Obstacle Why = Left.Why;
  constexpr StringLiteral Advice =
      "; move it out of the choice, or declassify the condition";
  if (Instruction *Culprit = findCulprit(Arms.getArrayRef(), Why))
    reportSecret(Marks, *Culprit, Condition,
                 "a secret decides whether this runs, and it cannot run on "
                 "both paths because it " +
                     *Why + Advice,
                 Report, &Branch, "the secret condition is here");
  else
    reportSecret(Marks, Branch, Condition,
                 "this branch on a secret cannot be removed, because what it "
                 "guards " +
                     *Why + Advice,
                 Report);
}

void reportSecrets(Function &F, const Secrets &Marks, ArrayRef<Choice> Choices,
                   ArrayRef<Lookup> Lookups, Diagnostics &Report) {
  SmallPtrSet<Value *, 8> Explained;
  for (const Choice &Each : Choices)
    if (Each.Branch && Each.IsSecret && Each.Why) {
      Explained.insert(Each.Branch);
      reportChoice(Each, Marks, Report);
    }
  for (const Lookup &Each : Lookups)
    if (Each.User && Each.IsSecret && Each.Why) {
      auto &I = *cast<Instruction>(Each.User);
      Explained.insert(&I);
      reportSecret(Marks, I, I.getOperand(Each.Operand),
                   "this address depends on a secret, and cannot be scanned "
                   "because it " +
                       *Each.Why +
                       "; index an array whose size is declared, mask the "
                       "index if that is a parameter, or declassify the index",
                   Report);
    }
  for (Instruction &I : instructions(F))
    visitSinks(I, [&](Value *V, Exposure Is) {
      // The lowering has these still to do.
      bool IsLowered = I.isIntDivRem() && I.getType()->isIntegerTy() &&
                       modeOf(F) != Mode::Off;
      if (Marks.isSecret(V) && !IsLowered && Explained.insert(&I).second)
        reportLeak(Marks, I, V, Is, Report);
    });
}

} // namespace modfold
