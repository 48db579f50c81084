// A loop whose stores miss its modulus reads that once. So it does a fixed
// factor, and its length, which may be a field of the same structure. A loop
// that is to run in lanes reads the ends of a std::vector once, in the same
// way. A total that stays in memory, as r[i] does in a product of matrices, is
// stored once.

#include "modfold/Analysis/Moduli.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Nests/Nests.h"
#include "modfold/Prepare/Versions/Sweep.h"
#include "modfold/Target/Target.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace modfold {

/// Where \p Load starts to read the address that it reads before \p L.
static Instruction *startOf(LoadInst &Load, const Loop &L) {
  Instruction *Start = &Load;
  for (const Loop *Outer = L.getParentLoop();
       Outer && Outer->getLoopPreheader() &&
       Outer->hasLoopInvariantOperands(&Load);
       Outer = Outer->getParentLoop())
    Start = Outer->getLoopPreheader()->getTerminator();
  return Start;
}

/// Says that \p Stores never reach \p Load, from one \p Start to the next.
static void markApart(LoadInst &Load, ArrayRef<StoreInst *> Stores,
                      Instruction *Start) {
  MDBuilder Names(Load.getContext());
  MDNode *Scope = MDNode::get(
      Load.getContext(),
      Names.createAnonymousAliasScope(Names.createAnonymousAliasScopeDomain()));
  IRBuilder<>(Start).CreateNoAliasScopeDeclaration(Scope);
  Load.setMetadata(LLVMContext::MD_alias_scope, Scope);
  for (StoreInst *Store : Stores)
    Store->setMetadata(LLVMContext::MD_noalias,
                       MDNode::concatenate(
                           Store->getMetadata(LLVMContext::MD_noalias), Scope));
}

/// Whether \p V is a run-time modulus, or a factor of a product that has one.
static bool repaysSetup(Value *V, bool IsFactor = true) {
  return any_of(V->users(), [&](User *U) {
    if (isa<ZExtInst>(U) || (IsFactor && isa<MulOperator>(U)))
      return repaysSetup(U, IsFactor && isa<ZExtInst>(U));
    auto *I = cast<Instruction>(U);
    return I->getOpcode() == Instruction::URem && isWide(I) &&
           !isDividedByLLVM(*I) && !isa<Constant>(I->getOperand(1)) &&
           (I->getOperand(1) == V || !IsFactor);
  });
}

/// A signed product prepares no factor.
static bool isFactor(Value *V) {
  return any_of(V->users(), [&](User *U) {
    return isBinaryKernel(U) ||
           (isa<ZExtInst>(U) ? isFactor(U)
                             : isa<ZExtInst>(V) && isa<MulOperator>(U));
  });
}

/// Whether lanes need \p Load to be fixed. An address in \p L or its end
/// depends on it, or it is a factor, which is then prepared only once.
static bool steers(LoadInst &Load, const Loop &L) {
  SetVector<Value *> Reached;
  Reached.insert(&Load);
  addUsersIn(L, Reached);
  return Load.getType()->isPointerTy() || isFactor(&Load) ||
         any_of(Reached, IsaPred<GetElementPtrInst, BranchInst>);
}

/// Moves \p Loads to \p Before, if their addresses are ready, and merges them.
static void hoist(SmallVector<LoadInst *> &Loads, const Loop &L,
                  Instruction *Before) {
  for (LoadInst *Load : std::exchange(Loads, {})) {
    const auto *Same = find_if(
        Loads, [&](LoadInst *Other) { return Other->isIdenticalTo(Load); });
    if (Same != Loads.end()) {
      Load->replaceAllUsesWith(*Same);
      continue;
    }
    if (L.hasLoopInvariantOperands(Load))
      Load->moveBefore(*Before->getParent(), Before->getIterator());
    Load->dropUnknownNonDebugMetadata(LLVMContext::MD_tbaa);
    Loads.push_back(Load);
  }
}

static bool versionOnAddresses(Loop &Inner, LoopVersions &Versions) {
  SmallVector<LoadInst *> Loads;
  for (Instruction *I : codeOf(Inner))
    if (isa<LoadInst>(I) && Inner.hasLoopInvariantOperands(I))
      Loads.push_back(cast<LoadInst>(I));
  bool WantsLanes = !Loads.empty() && mayGainFromLanes(Inner, Versions.FAM);
  auto Gains = [&] {
    return any_of(Loads, [&](LoadInst *Load) {
      return repaysSetup(Load) || (WantsLanes && steers(*Load, Inner));
    });
  };
  std::optional<Sweep> S = Gains() ? Sweep::of(Inner, Versions) : std::nullopt;
  if (!S || S->Stores.empty())
    return false;
  erase_if(Loads, [&](LoadInst *Load) {
    return !S->alwaysAccesses(*Load) ||
           !S->canBound(*Load, S->Outer->getLoopPreheader()->getTerminator());
  });
  if (!Gains())
    return false;

  // If the stores miss the loads while those are taken to be fixed, they are.
  BranchInst *Branch = Versions.add(*S->Outer);
  hoist(Loads, Inner, Inner.getLoopPreheader()->getTerminator());
  hoist(Loads, *S->Outer,
        S->Guard ? S->Outer->getLoopPreheader()->getTerminator() : Branch);
  if (!all_of(S->Stores,
              [&](StoreInst *Store) { return S->canBound(*Store, Branch); }) ||
      any_of(Loads, [&](LoadInst *Load) { return S->startsByWriting(*Load); }))
    return true;
  IRBuilder<> B(Branch);
  if (!S->requireShortLoops(B, Loads))
    return true;
  SmallVector<Swath> Read;
  for (LoadInst *Load : Loads)
    Read.push_back(S->extent(B, *Load));
  for (StoreInst *Store : S->Stores) {
    Swath Written = S->extent(B, *Store);
    for (Swath Each : Read)
      S->Holds.push_back(areApart(B, Each, Written));
  }
  if (S->Guard) {
    S->requireEntry(B);
    S->removeGuard();
  }
  Branch->setCondition(B.CreateAnd(S->Holds));
  for (LoadInst *Load : Loads)
    if (!S->Outer->contains(Load))
      markApart(*Load, S->Stores, startOf(*Load, *S->Outer));
  return true;
}

/// The store of \p L that keeps a word's residue in one place, if it is the
/// only store.
static StoreInst *totalIn(const Loop &L) {
  SmallVector<Instruction *, 0> Code = codeOf(L);
  auto Writers = make_filter_range(
      Code, [](Instruction *I) { return writesProgramMemory(*I); });
  auto *Store = hasSingleElement(Writers)
                    ? dyn_cast<StoreInst>(*Writers.begin())
                    : nullptr;
  return Store && L.isLoopInvariant(Store->getPointerOperand()) &&
                 any_of(Code,
                        [](Instruction *I) {
                          return modulusOf(I) &&
                                 residueBits(modulusOf(I)) <= NarrowBits;
                        })
             ? Store
             : nullptr;
}

/// LLVM takes the store out of the loop once it knows that nothing reads it.
static bool versionOnTotal(Loop &L, LoopVersions &Versions) {
  StoreInst *Total = totalIn(L);
  std::optional<Sweep> S = Total ? Sweep::inStrides(L, Versions) : std::nullopt;
  if (!S)
    return false;
  SmallVector<LoadInst *> Loads;
  for (Instruction *I : codeOf(L)) {
    if (!I->mayReadFromMemory() || isHint(*I) ||
        getLoadStorePointerOperand(I) == Total->getPointerOperand())
      continue;
    if (!S->alwaysAccesses(*I) ||
        !S->canBound(*I, L.getLoopPreheader()->getTerminator()))
      return false;
    Loads.push_back(cast<LoadInst>(I));
  }
  if (Loads.empty() ||
      !S->canBound(*Total, L.getLoopPreheader()->getTerminator()))
    return false;
  BranchInst *Branch = Versions.add(L);
  Versions.keepScalar(*Branch);
  IRBuilder<> B(Branch);
  Swath Written = S->extent(B, *Total);
  for (LoadInst *Load : Loads) {
    S->Holds.push_back(areApart(B, S->extent(B, *Load), Written));
    markApart(*Load, Total, L.getLoopPreheader()->getTerminator());
  }
  Branch->setCondition(B.CreateAnd(S->Holds));
  return true;
}

bool versionOnAddresses(LoopVersions &Versions) {
  bool Changed = false;
  for (Loop *L : Versions.loops())
    Changed |= L->isInnermost() && (versionOnTotal(*L, Versions) ||
                                    versionOnAddresses(*L, Versions));
  return Changed;
}

} // namespace modfold
