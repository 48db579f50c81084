#include "modfold/Prepare/Versions/Sweep.h"
#include "modfold/IR/Compat.h"
#include "modfold/IR/Loops.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace modfold {

/// In bytes. Each address is used, so such steps cannot wrap past the null
/// page.
static constexpr unsigned MaxStep = 4096;

Sweep::Sweep(Loop &L, LoopVersions &Versions)
    : Outer(&L), Inner(&L), SE(&Versions.get<ScalarEvolutionAnalysis>()),
      DT(&Versions.get<DominatorTreeAnalysis>()) {}

static bool runsToItsEnd(const Loop &L) {
  return L.getExitingBlock() == L.getLoopLatch() &&
         all_of(L.blocks(), [](const BasicBlock *Block) {
           return isGuaranteedToTransferExecutionToSuccessor(Block);
         });
}

std::optional<Sweep> Sweep::alone(Loop &Inner, LoopVersions &Versions) {
  if (!Inner.isInnermost() || Versions.F.nullPointerIsDefined() ||
      !Versions.prepare(Inner) || !runsToItsEnd(Inner))
    return std::nullopt;
  Sweep Alone(Inner, Versions);
  for (Instruction *I : codeOf(Inner))
    if (writesProgramMemory(*I)) {
      if (!Alone.alwaysAccesses(*I))
        return std::nullopt;
      Alone.Stores.push_back(cast<StoreInst>(I));
    }
  return Alone;
}

std::optional<Sweep> Sweep::inStrides(Loop &L, LoopVersions &Versions) {
  std::optional<Sweep> Found = alone(L, Versions);
  if (Found)
    Found->Inner = nullptr;
  return Found && Found->canCount() ? Found : std::nullopt;
}

std::optional<Sweep> Sweep::of(Loop &Inner, LoopVersions &Versions) {
  std::optional<Sweep> Alone = alone(Inner, Versions), Both = Alone;
  Loop *Parent = Inner.getParentLoop();
  return Both && Parent && Parent->getSubLoops().size() == 1 &&
                 Versions.prepare(*Parent) && runsToItsEnd(*Parent) &&
                 Both->takeInParent()
             ? Both
             : Alone;
}

Sweep::Count Sweep::count() const {
  const SCEV *Known = SE->getBackedgeTakenCount(Outer);
  if (!isa<SCEVCouldNotCompute>(Known))
    return {Known};
  // LLVM cannot count `for (i = a; i < n; i += step)`, since the step might be
  // zero, or might wrap.
  auto *Branch = dyn_cast<BranchInst>(Outer->getLoopLatch()->getTerminator());
  ICmpInst *Test = Outer->getLatchCmpInst();
  if (!Branch || !Test || !Test->getOperand(0)->getType()->isIntegerTy() ||
      (Branch->getSuccessor(0) == Outer->getHeader()
           ? Test->getPredicate()
           : Test->getInversePredicate()) != CmpInst::ICMP_ULT)
    return {Known};
  auto Walk = split(SE->getSCEV(Test->getOperand(0)));
  const SCEV *End = SE->getSCEV(Test->getOperand(1));
  if (!Walk || !SE->isLoopInvariant(End, Outer))
    return {Known};
  auto [First, Step] = *Walk;
  const SCEV *One = SE->getOne(Step->getType());
  const SCEV *Way = SE->getMinusSCEV(SE->getUMaxExpr(End, First), First);
  return {SE->getUDivCeilSCEV(Way, SE->getUMaxExpr(Step, One)),
          {{One, Step}, {End, SE->getNotSCEV(Step)}}};
}

bool Sweep::canCount() const {
  const SCEV *Again = count().Again;
  return !isa<SCEVCouldNotCompute>(Again) &&
         SCEVExpander(MODFOLD_SCEV_EXPANDER_ARGUMENTS((*SE), "sweep"))
             .isSafeToExpandAt(Again,
                               Outer->getLoopPreheader()->getTerminator());
}

bool Sweep::takeInParent() {
  Outer = Inner->getParentLoop();
  Instruction *Before = Outer->getLoopPreheader()->getTerminator();
  SCEVExpander Expander(MODFOLD_SCEV_EXPANDER_ARGUMENTS((*SE), "sweep"));
  const SCEV *Again = count().Again;
  if (!canCount() || any_of(codeOf(*Outer), [&](Instruction *I) {
        return writesProgramMemory(*I) && !Inner->contains(I);
      }))
    return false;
  BasicBlock *Entry = Inner->getLoopPreheader();
  if (!DT->dominates(Entry, Outer->getLoopLatch())) {
    BasicBlock *From = Entry->getSinglePredecessor();
    Guard = From ? dyn_cast<BranchInst>(From->getTerminator()) : nullptr;
    if (!Guard || !Guard->isConditional() ||
        !DT->dominates(From, Outer->getLoopLatch()) ||
        !is_contained(Guard->successors(), Outer->getLoopLatch()))
      return false;
    auto *Test = dyn_cast<ICmpInst>(Guard->getCondition());
    if (!Test ||
        !(Test->isUnsigned() || Outer->hasLoopInvariantOperands(Test)) ||
        !all_of(Test->operands(), [&](Value *Side) {
          auto Moves = Side->getType()->isIntegerTy() ? split(SE->getSCEV(Side))
                                                      : std::nullopt;
          return Moves &&
                 SE->getTypeSizeInBits(Again->getType()) <=
                     SE->getTypeSizeInBits(Side->getType()) &&
                 Expander.isSafeToExpandAt(Moves->first, Before) &&
                 Expander.isSafeToExpandAt(Moves->second, Before);
        }))
      return false;
  }
  return all_of(Stores,
                [&](StoreInst *Store) { return canBound(*Store, Before); });
}

bool Sweep::alwaysAccesses(Instruction &I) const {
  const Loop *Body = Inner ? Inner : Outer;
  return isa<LoadInst, StoreInst>(I) && !I.isVolatile() && !I.isAtomic() &&
         !getLoadStoreAddressSpace(&I) && !I.getAccessType()->isScalableTy() &&
         Body->contains(&I) &&
         DT->dominates(I.getParent(), Body->getLoopLatch());
}

std::optional<Sweep::Progression> Sweep::split(const SCEV *Formula) const {
  if (SE->isLoopInvariant(Formula, Outer))
    return {
        {Formula, SE->getZero(SE->getEffectiveSCEVType(Formula->getType()))}};
  const auto *Walk = dyn_cast<SCEVAddRecExpr>(Formula);
  if (!Walk || Walk->getLoop() != Outer || Outer == Inner || !Walk->isAffine())
    return std::nullopt;
  return {{Walk->getStart(), Walk->getStepRecurrence(*SE)}};
}

static uint64_t sizeOf(Instruction &Access) {
  return Access.getDataLayout().getTypeStoreSize(getLoadStoreType(&Access));
}

std::optional<std::array<Sweep::Progression, 2>>
Sweep::ends(Instruction &Access) const {
  const SCEV *Low = SE->getSCEV(getLoadStorePointerOperand(&Access)),
             *High = Low;
  if (const auto *Walk = dyn_cast<SCEVAddRecExpr>(Low);
      Walk && Walk->getLoop() == Inner) {
    const SCEV *Steps = SE->getBackedgeTakenCount(Inner);
    const auto *Step = dyn_cast<SCEVConstant>(Walk->getStepRecurrence(*SE));
    if (isa<SCEVCouldNotCompute>(Steps) || !Step ||
        Step->getAPInt().abs().ugt(MaxStep))
      return std::nullopt;
    Low = Walk->getStart();
    High = Walk->evaluateAtIteration(Steps, *SE);
    if (SE->isKnownNegative(Step))
      std::swap(Low, High);
  }
  Type *Offset = SE->getEffectiveSCEVType(High->getType());
  auto Begin = split(Low),
       End =
           split(SE->getAddExpr(High, SE->getConstant(Offset, sizeOf(Access))));
  if (!Begin || !End || Begin->second != End->second)
    return std::nullopt;
  return {{*Begin, *End}};
}

bool Sweep::canBound(Instruction &Access, Instruction *Before) const {
  SCEVExpander Expander(MODFOLD_SCEV_EXPANDER_ARGUMENTS((*SE), "sweep"));
  auto Both = ends(Access);
  return Both && all_of(*Both, [&](const Progression &End) {
           return Expander.isSafeToExpandAt(End.first, Before) &&
                  Expander.isSafeToExpandAt(End.second, Before) &&
                  (Outer == Inner ||
                   SE->getTypeSizeInBits(count().Again->getType()) <=
                       SE->getTypeSizeInBits(End.second->getType()));
         });
}

bool Sweep::startsByWriting(LoadInst &Load) const {
  return any_of(Stores, [&](StoreInst *Store) {
    const auto *Walk =
        dyn_cast<SCEVAddRecExpr>(SE->getSCEV(Store->getPointerOperand()));
    return Walk && Walk->getStart() == SE->getSCEV(Load.getPointerOperand());
  });
}

bool Sweep::isDense(Instruction &Access) const {
  const auto *Walk = dyn_cast<SCEVAddRecExpr>(
      SE->getSCEV(getLoadStorePointerOperand(&Access)));
  return Walk && Walk->getLoop() == Inner &&
         cast<SCEVConstant>(Walk->getStepRecurrence(*SE))->getAPInt().abs() ==
             sizeOf(Access);
}

/// The source may not have got as far as a value that is poison.
Value *Sweep::expand(IRBuilderBase &B, const SCEV *Formula) const {
  Value *V = SCEVExpander(MODFOLD_SCEV_EXPANDER_ARGUMENTS((*SE), "sweep"))
                 .expandCodeFor(Formula, nullptr, B.GetInsertPoint());
  return Outer == Inner || isa<Constant>(V) ? V : B.CreateFreeze(V);
}

Swath Sweep::firstRun(IRBuilderBase &B, Instruction &Access) const {
  auto [Begin, End] = *ends(Access);
  return {expand(B, Begin.first), expand(B, End.first)};
}

Value *Sweep::stride(IRBuilderBase &B, Instruction &Access) const {
  return expand(B, ends(Access)->front().second);
}

Value *Sweep::repeats(IRBuilderBase &B, Type *Ty) {
  auto [Again, Orders] = count();
  for (auto [Low, High] : Orders) {
    Value *Less = expand(B, Low);
    Holds.push_back(B.CreateICmpULE(Less, expand(B, High)));
  }
  return B.CreateZExt(expand(B, Again), Ty);
}

/// Requires that nothing wraps on the way.
Value *Sweep::last(IRBuilderBase &B, Value *First, Value *Step) {
  if (Outer == Inner)
    return First;
  Value *Way = B.CreateBinaryIntrinsic(Intrinsic::umul_with_overflow,
                                       repeats(B, Step->getType()), Step);
  Holds.push_back(B.CreateNot(B.CreateExtractValue(Way, 1)));
  Way = B.CreateExtractValue(Way, 0);
  Value *Last = First->getType()->isPointerTy() ? B.CreatePtrAdd(First, Way)
                                                : B.CreateAdd(First, Way);
  Holds.push_back(B.CreateICmpULE(First, Last));
  return Last;
}

Swath Sweep::repeated(IRBuilderBase &B, Swath First, Value *Stride) {
  return {First.Begin, last(B, First.End, Stride)};
}

Swath Sweep::extent(IRBuilderBase &B, Instruction &Access) {
  Swath First = firstRun(B, Access);
  Value *Stride = stride(B, Access);
  const auto *Known = dyn_cast<ConstantInt>(Stride);
  if (!Known || !Known->isNegative() || Known->getValue().abs().ugt(MaxStep))
    return repeated(B, First, Stride);
  return {B.CreatePtrAdd(First.Begin,
                         B.CreateMul(repeats(B, Stride->getType()), Stride)),
          First.End};
}

bool Sweep::requireShortLoops(IRBuilderBase &B, ArrayRef<LoadInst *> Fixed) {
  unsigned Bits =
      SE->getDataLayout().getIndexSizeInBits(0) - 2 - Log2_32(MaxStep);
  auto IsFixed = [&](const SCEV *Part) {
    return isa<SCEVUnknown>(Part) &&
           is_contained(Fixed, cast<SCEVUnknown>(Part)->getValue());
  };
  for (const SCEV *Again : {SE->getBackedgeTakenCount(Inner), count().Again}) {
    if (isa<SCEVCouldNotCompute>(Again) || !SCEVExprContains(Again, IsFixed) ||
        SE->getUnsignedRangeMax(Again).isIntN(Bits))
      continue;
    if (!SE->isLoopInvariant(Again, Outer) ||
        !SCEVExpander(MODFOLD_SCEV_EXPANDER_ARGUMENTS((*SE), "sweep"))
             .isSafeToExpandAt(Again, &*B.GetInsertPoint()))
      return false;
    Holds.push_back(B.CreateIsNull(B.CreateLShr(expand(B, Again), Bits)));
    for (StoreInst *Store : Stores) {
      Swath Written = extent(B, *Store);
      Holds.push_back(B.CreateICmpULE(Written.Begin, Written.End));
    }
  }
  return true;
}

void Sweep::requireEntry(IRBuilderBase &B) {
  auto &Test = *cast<ICmpInst>(Guard->getCondition());
  bool Enters = Guard->getSuccessor(0) == Inner->getLoopPreheader();
  Value *First[2], *Last[2];
  for (unsigned Side : {0, 1}) {
    auto [Start, Step] = *split(SE->getSCEV(Test.getOperand(Side)));
    First[Side] = expand(B, Start);
    Last[Side] = last(B, First[Side], expand(B, Step));
  }
  // Two straight lines that are in order at both ends are so in between.
  for (Value **Sides : {First, Last})
    Holds.push_back(
        B.CreateICmp(Enters ? Test.getPredicate() : Test.getInversePredicate(),
                     Sides[0], Sides[1]));
}

void Sweep::removeGuard() {
  bool Enters = Guard->getSuccessor(0) == Inner->getLoopPreheader();
  BasicBlock *From = Guard->getParent();
  Guard->getSuccessor(Enters)->removePredecessor(From,
                                                 /*KeepOneInputPHIs=*/true);
  ReplaceInstWithInst(std::exchange(Guard, nullptr),
                      BranchInst::Create(Inner->getLoopPreheader()));
  DT->recalculate(*From->getParent());
  SE->forgetAllLoops();
}

} // namespace modfold
