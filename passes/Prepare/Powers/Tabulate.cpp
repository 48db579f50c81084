// A transform often starts by filling a local array with the powers of a root.
// Whatever comes after the last write can read a constant table instead. The
// array itself is left alone, and dies with its last reader.

#include "modfold/Prepare/Powers/Evaluation.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

/// Fewer are as quick to compute.
static constexpr unsigned MinTableProducts = 4;

/// Whether \p U is an access that keeps no copy of the address.
static bool keepsNoCopy(const Use &U) {
  if (auto *Call = dyn_cast<CallBase>(U.getUser()))
    return Call->isArgOperand(&U) && Call->doesNotCapture(U.getOperandNo());
  auto *I = cast<Instruction>(U.getUser());
  return !I->isVolatile() && !I->isAtomic() &&
         (isa<LoadInst>(I) || (isa<StoreInst>(I) && U.getOperandNo()));
}

static bool onlyReads(const Use &U) {
  auto *Call = dyn_cast<CallBase>(U.getUser());
  return keepsNoCopy(U) && (Call ? Call->onlyReadsMemory(U.getOperandNo()) &&
                                       !Call->isLifetimeStartOrEnd()
                                 : isa<LoadInst>(U.getUser()));
}

/// Adds the uses that access memory through \p Start, or compare it. False if
/// the address may escape, or if anything but a unit may write through it.
static bool findAccesses(Use &Start, const Evaluation &E,
                         SmallVectorImpl<Use *> &Accesses) {
  SmallSetVector<Use *, 8> Uses;
  Uses.insert(&Start);
  for (unsigned Next = 0; Next < Uses.size(); ++Next) {
    auto *I = cast<Instruction>(Uses[Next]->getUser());
    if (isa<GetElementPtrInst, PHINode, SelectInst>(I)) {
      for (Use &U : I->uses())
        Uses.insert(&U);
      continue;
    }
    Accesses.push_back(Uses[Next]);
    if (!isa<ICmpInst>(I) && !onlyReads(*Uses[Next]) &&
        !(keepsNoCopy(*Uses[Next]) &&
          (E.UnitOf.contains(I) || I->isLifetimeStartOrEnd())))
      return false;
  }
  return true;
}

static const Unit *tabulate(AllocaInst &Array, ArrayRef<const Unit *> Writers,
                            const Evaluation &E, const DominatorTree &DT) {
  Module &M = *Array.getModule();
  std::optional<TypeSize> Size = Array.getAllocationSize(M.getDataLayout());
  if (!Size || Size->isScalable() || *Size > MaxTableBytes ||
      Array.getAddressSpace() !=
          M.getDataLayout().getDefaultGlobalsAddressSpace())
    return nullptr;
  // If each writer dominates the next, all have run in turn since any of them.
  Patches Contents;
  const Unit *Last = nullptr, *Busiest = Writers.front();
  for (const Unit *U : Writers) {
    const std::optional<Patches> &Stored = U->Written.find(&Array)->second;
    if (!Stored || (Last && !DT.dominates(Last->Entry, U->Entry)))
      return nullptr;
    append_range(Contents, *Stored);
    Last = U;
    Busiest = U->Products > Busiest->Products ? U : Busiest;
  }
  if (Busiest->Products < MinTableProducts)
    return nullptr;

  auto ReadsTable = [&](Use *U) {
    auto *I = cast<Instruction>(U->getUser());
    return onlyReads(*U) && E.UnitOf.lookup(I) != Last &&
           DT.dominates(Last->Entry, I);
  };
  SmallVector<Use *> Readers;
  for (Use &U : Array.uses()) {
    SmallVector<Use *> Accesses;
    if (!findAccesses(U, E, Accesses))
      return nullptr;
    if (!Accesses.empty() && all_of(Accesses, ReadsTable))
      Readers.push_back(&U);
  }
  if (Readers.empty())
    return nullptr;
  Value *Table = addTable(M, *Size, Array.getAlign(), Contents);
  for (Use *U : Readers)
    U->set(Table);
  return Busiest;
}

SmallVector<const Unit *> tabulate(Function &F, const Evaluation &E) {
  MapVector<AllocaInst *, SmallVector<const Unit *>> Writers;
  for (const Unit &U : E.Units)
    for (const auto &[Object, Stored] : U.Written)
      if (auto *Array = dyn_cast<AllocaInst>(Object);
          Array && Array->getFunction() == &F && !(Stored && Stored->empty()))
        Writers[Array].push_back(&U);
  SmallVector<const Unit *> Replaced;
  if (Writers.empty() || F.hasOptSize())
    return Replaced;
  DominatorTree DT(F);
  for (auto &[Array, Units] : Writers)
    if (const Unit *Busiest = tabulate(*Array, Units, E, DT))
      Replaced.push_back(Busiest);
  return Replaced;
}

} // namespace modfold
