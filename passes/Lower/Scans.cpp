// Finds the values whose words never interact, and that come from memory.

#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Split.h"
#include "modfold/Target/Carryless.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

static bool treatsWordsAlike(const Instruction &I, unsigned WordBits) {
  if (!isWide(&I))
    return false;
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return Load->isSimple() && widthOf(Load) % WordBits == 0;
  if (isa<ZExtInst, TruncInst>(I))
    return isWide(I.getOperand(0)) &&
           divideCeil(widthOf(&I), WordBits) ==
               divideCeil(widthOf(I.getOperand(0)), WordBits);
  if (const auto *Phi = dyn_cast<PHINode>(&I))
    return canSplit(*Phi);
  return isa<SelectInst, FreezeInst>(I) || I.isBitwiseLogicOp();
}

/// Whether a connected group repays the move from vectors to words at its end.
static bool pays(ArrayRef<const Instruction *> Group) {
  if (widthOf(Group.front()) > MaxUnrolledBits)
    return true;
  auto Selects = count_if(Group, IsaPred<SelectInst>);
  return Selects >= (any_of(Group, IsaPred<PHINode>) ? 1 : 4);
}

bool foldsInVectors(const Instruction &I) {
  const Function &F = *I.getFunction();
  return isKernel(&I) && kernelSpec(&I)->isPairwise() && multipliesPairs(F) &&
         F.getDataLayout().isLittleEndian() &&
         all_of(cast<CallInst>(I).args(),
                [&](const Value *V) { return V->getType() == I.getType(); });
}

DenseSet<const Value *> findScans(Function &F, unsigned WordBits) {
  DenseSet<const Value *> Candidates;
  SmallVector<const Instruction *> Pending;
  for (Instruction &I : instructions(F))
    if (treatsWordsAlike(I, WordBits) && widthOf(&I) > 2 * WordBits) {
      Candidates.insert(&I);
      Pending.push_back(&I);
    }
  auto IsForeign = [&](const Value *V) {
    return isWide(V) && !isa<ConstantInt, UndefValue>(V) &&
           !Candidates.contains(V);
  };
  while (!Pending.empty()) {
    const Instruction *I = Pending.pop_back_val();
    if (any_of(I->operands(), IsForeign) && Candidates.erase(I))
      for (const User *U : I->users())
        Pending.push_back(cast<Instruction>(U));
  }

  DenseSet<const Value *> Scans;
  for (Instruction &I : instructions(F))
    if (foldsInVectors(I)) {
      Scans.insert(&I);
      for (Value *V : cast<CallInst>(I).args()) {
        if (Value *Swapped;
            match(V, m_BSwap(m_Value(Swapped))) && isa<LoadInst>(Swapped))
          Scans.insert(std::exchange(V, Swapped));
        if (auto *Source = dyn_cast<Instruction>(V);
            isa<LoadInst, PHINode>(V) && treatsWordsAlike(*Source, WordBits))
          Scans.insert(V);
      }
    }
  for (Instruction &I : instructions(F)) {
    SmallVector<const Instruction *> Group;
    auto Reach = [&](const Value *V) {
      if (Candidates.erase(V))
        Group.push_back(cast<Instruction>(V));
    };
    Reach(&I);
    for (unsigned Next = 0; Next < Group.size(); ++Next) {
      const Instruction *Member = Group[Next];
      for_each(Member->operands(), Reach);
      for_each(Member->users(), Reach);
    }
    if (!Group.empty() && pays(Group))
      Scans.insert(Group.begin(), Group.end());
  }
  return Scans;
}

void unrollShortScans(Function &F, unsigned WordBits,
                      FunctionAnalysisManager &AM) {
  constexpr unsigned MaxEntries = 32, MaxBodySize = 16;
  if (F.hasOptSize() || F.hasOptNone())
    return;
  auto IsChoice = [](const Instruction &I) {
    return isa<SelectInst>(I) && isWide(&I);
  };
  auto FitsScan = [&](const Instruction &I) {
    return isWide(&I)
               ? treatsWordsAlike(I, WordBits) && widthOf(&I) <= 2 * WordBits
               : !isa<CallBase>(I);
  };
  for (Loop *L : AM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    BasicBlock &Body = *L->getHeader();
    if (L->getNumBlocks() > 1 || Body.size() > MaxBodySize ||
        none_of(Body, IsChoice) || !all_of(Body, FitsScan) ||
        hasUnrollTransformation(L) != TM_Unspecified)
      continue;
    unsigned Entries =
        AM.getResult<ScalarEvolutionAnalysis>(F).getSmallConstantTripCount(L);
    if (Entries && Entries <= MaxEntries)
      addStringMetadataToLoop(L, "llvm.loop.unroll.count", Entries);
  }
}

} // namespace modfold
