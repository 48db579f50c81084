// The independent work of a hash tree is a loop around a call, and that of an
// extension field is a loop over small arrays. Lanes can hold only what is in
// registers, so such a loop is opened: its calls are inlined, and the loops
// over its local arrays are unrolled. That is first tried on a copy of the
// function.

#include "modfold/Analysis/Lockstep.h"
#include "modfold/Analysis/Moduli.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Calls/Calls.h"
#include "modfold/Prepare/Capture.h"
#include "modfold/Prepare/Nests/Nests.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Target/VectorUnit.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-prepare"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumOpened, "Loops opened for lanes");

/// The instructions of an opened loop. A permutation of 24 words has about
/// 4,000, and twice that if comparisons correct its sums.
static constexpr unsigned MaxOpened = 12000;
/// With IFMA, a modulus this long still gains from lanes.
static constexpr unsigned MaxFusedBits = 256;
/// The elements of a local array.
static constexpr unsigned MaxTrips = 64;
/// The lanes of the shortest vector that repays the copies.
static constexpr unsigned MinTrips = 8;
/// A callee with this many remainders and choices dwarfs the counting of its
/// loop.
static constexpr int MinRoundOperations = 16;

bool keepRoundsRolled(Function &F, FunctionAnalysisManager &FAM) {
  bool Changed = false;
  for (Instruction &I : instructions(F)) {
    Function *Callee = calleeOf(I);
    if (!Callee || !VectorUnit::of(F))
      continue;
    Loop *L = FAM.getResult<LoopAnalysis>(F).getLoopFor(I.getParent());
    if (L && L->hasLoopInvariantOperands(&I) &&
        hasUnrollTransformation(L) == TM_Unspecified &&
        count_if(instructions(*Callee), isHiddenWordOperation) >=
            MinRoundOperations) {
      L->setLoopAlreadyUnrolled();
      Changed = true;
    }
  }
  return Changed;
}

namespace {

/// Some code, with all that it calls inlined.
struct Contents {
  unsigned Size = 0;
  bool HasRemainder = false, HasCall = false, HasLocal = false;
};

class LoopOpener {
public:
  explicit LoopOpener(FunctionAnalysisManager &FAM) : FAM(FAM) {}
  /// The functions that \p F calls have had their turn.
  void run(Function &F);

private:
  std::optional<Contents> contentsOf(ArrayRef<BasicBlock *> Blocks) const;
  SmallVector<WeakVH> candidates(Function &F);
  bool inlineCallees(Loop &L);
  bool unrollOne(Loop &L);
  void open(const WeakVH &Header);
  bool isReady(Loop &L);

  FunctionAnalysisManager &FAM;
  /// Only for the functions that may be inlined whole.
  DenseMap<const Function *, Contents> Callees;
};

} // namespace

/// Nothing if a call has to stay, or if the code is too long.
std::optional<Contents>
LoopOpener::contentsOf(ArrayRef<BasicBlock *> Blocks) const {
  Contents All;
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block) {
      ++All.Size;
      All.HasLocal |= I.isLifetimeStartOrEnd() || storesPackedWord(I);
      if (Value *Modulus = modulusOf(&I)) {
        if (!isa<Constant>(Modulus) ||
            residueBits(Modulus) >
                (mayUseIFMA(*I.getFunction()) ? MaxFusedBits : NarrowBits))
          return std::nullopt;
        All.HasRemainder = true;
      }
      if (!isa<CallBase>(I) || isa<IntrinsicInst>(I) ||
          (!I.mayReadOrWriteMemory() && !calleeOf(I)))
        continue;
      auto Callee = Callees.find(calleeOf(I));
      if (Callee == Callees.end() || cast<CallBase>(I).isNoInline() ||
          modeOf(*Callee->first) != modeOf(*I.getFunction()))
        return std::nullopt;
      All.Size += Callee->second.Size;
      All.HasRemainder |= Callee->second.HasRemainder;
      All.HasCall = true;
    }
  return All.Size <= MaxOpened ? std::optional(All) : std::nullopt;
}

/// The headers of the loops that have something to open, outer ones first.
SmallVector<WeakVH> LoopOpener::candidates(Function &F) {
  SmallVector<WeakVH> Headers;
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    if (std::optional<Contents> Body = contentsOf(L->getBlocks());
        Body && Body->HasRemainder && (Body->HasCall || Body->HasLocal) &&
        allowsLanes(*L)) {
      unsigned Most = FAM.getResult<ScalarEvolutionAnalysis>(F)
                          .getSmallConstantMaxTripCount(L);
      if (!Most || Most >= MinTrips)
        Headers.emplace_back(L->getHeader());
    }
  return Headers;
}

bool LoopOpener::inlineCallees(Loop &L) {
  MapVector<Function *, SmallVector<CallBase *>> Calls;
  for (Instruction *I : codeOf(L))
    if (Callees.contains(calleeOf(*I)))
      Calls[calleeOf(*I)].push_back(cast<CallBase>(I));
  bool Changed = false;
  for (ArrayRef<CallBase *> Sites : make_second_range(Calls))
    Changed |= inlineCalls(Sites, FAM);
  return Changed;
}

/// Whether \p L walks through a local array, or fills any other.
static bool walksThroughArray(const Loop &L, ScalarEvolution &SE) {
  auto Moves = [&](const SCEV *Part) {
    return isa<SCEVAddRecExpr>(Part)
               ? cast<SCEVAddRecExpr>(Part)->getLoop() == &L
               : isa<SCEVUnknown>(Part) && !SE.isLoopInvariant(Part, &L);
  };
  return any_of(codeOf(L), [&](Instruction *I) {
    Value *Address = getLoadStorePointerOperand(I);
    return Address && SCEVExprContains(SE.getSCEV(Address), Moves) &&
           (isa<StoreInst>(I) || isa<AllocaInst>(getUnderlyingObject(Address)));
  });
}

/// Takes the innermost loop that is short enough.
bool LoopOpener::unrollOne(Loop &L) {
  ScalarEvolution &SE =
      FAM.getResult<ScalarEvolutionAnalysis>(*L.getHeader()->getParent());
  unsigned Size = codeOf(L).size();
  SmallVector<Loop *, 4> Inside = L.getLoopsInPreorder();
  for (Loop *Inner : reverse(drop_begin(Inside)))
    if (unsigned Trips = SE.getSmallConstantTripCount(Inner);
        Trips && Trips <= MaxTrips && walksThroughArray(*Inner, SE) &&
        hasUnrollTransformation(Inner) == TM_Unspecified &&
        Size + (Trips - 1) * codeOf(*Inner).size() <= MaxOpened)
      return unroll(*Inner, Trips, FAM);
  return false;
}

void LoopOpener::open(const WeakVH &Header) {
  if (!Header)
    return;
  Function &F = *cast<BasicBlock>(Header)->getParent();
  auto Repeat = [&](bool (LoopOpener::*Step)(Loop &)) {
    bool Changed = false;
    for (Loop *L; (L = normalisedLoopAt(Header, FAM)) && (this->*Step)(*L);
         Changed = true)
      FAM.invalidate(F, PreservedAnalyses::none());
    if (Changed) {
      removeUnreachableBlocks(F);
      tidyAfterInlining(F, FAM);
    }
    return Changed;
  };
  Repeat(&LoopOpener::inlineCallees);
  while (Repeat(&LoopOpener::unrollOne))
    ;
  if (Loop *L = normalisedLoopAt(Header, FAM))
    unpackWords(*L);
  // SROA carries a variable round the loops, although each iteration fills it.
  ADCEPass().run(F, FAM);
  FAM.invalidate(F, PreservedAnalyses::none());
}

/// Whether nothing but sums passes between the iterations of \p L.
bool LoopOpener::isReady(Loop &L) {
  Attempt<Lockstep> Values = Lockstep::of(L, FAM);
  if (!Values)
    return Values.obstacle() == Obstacle::Carried && L.getNumBlocks() == 1 &&
           mayGainFromLanes(L, FAM);
  return all_of(Values->Stores, [&](StoreInst *Store) {
    return Values->stepOf(Store->getPointerOperand());
  });
}

void LoopOpener::run(Function &F) {
  SmallVector<WeakVH> Headers;
  if (VectorUnit::of(F) && canDuplicate(F))
    Headers = candidates(F);
  if (!Headers.empty()) {
    ValueToValueMapTy Map;
    Function &Trial = *CloneFunction(&F, Map);
    SmallVector<WeakVH> Twins(map_range(
        Headers, [&](Value *Header) -> Value * { return Map[Header]; }));
    // Inner loops go first, and lanes are taken from just one loop of a nest.
    SmallVector<WeakVH> Chosen;
    LoopInfo &Loops = FAM.getResult<LoopAnalysis>(F);
    for (auto [Header, Twin] : reverse(zip_equal(Headers, Twins))) {
      Loop *Own = Loops.getLoopFor(cast<BasicBlock>(Header));
      if (any_of(Chosen, [&](Value *Inner) {
            return Own->contains(cast<BasicBlock>(Inner));
          }))
        continue;
      open(Twin);
      if (Loop *L = normalisedLoopAt(Twin, FAM); L && isReady(*L))
        Chosen.push_back(Header);
    }
    FAM.clear(Trial, Trial.getName());
    Trial.eraseFromParent();
    NumOpened += Chosen.size();
    for (const WeakVH &Header : Chosen)
      open(Header);
  }
  if (std::optional<Contents> Whole =
          contentsOf(to_vector(make_pointer_range(F)));
      Whole && isMovable(F))
    Callees[&F] = *Whole;
}

void openLoops(Module &M, FunctionAnalysisManager &FAM) {
  LoopOpener Opener(FAM);
  for (Function *F : calleesFirst(M))
    Opener.run(*F);
}

} // namespace modfold
