// A caller's array may hold any words, and constant-time code cannot look. But
// a transform passes over it many times, and stores only residues. So a
// function keeps the range of addresses that it has filled last, and a pass
// that stays within it reduces nothing on the way in.

#include "modfold/IR/Functions.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Prepare/Versions/Sweep.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace modfold {

/// The modulus of which \p Store writes a residue, or null. It is a word, or a
/// constant that is longer. A shorter constant reduces a word for too little.
static Value *modulusStored(StoreInst &Store) {
  if (!Store.getAccessType()->isIntegerTy())
    return nullptr;
  auto [Source, Bits] = lowBitsOf(Store.getValueOperand());
  auto *Remainder = dyn_cast<BinaryOperator>(Source);
  if (!Remainder || Remainder->getOpcode() != Instruction::URem ||
      !isWide(Remainder))
    return nullptr;
  Value *Modulus = stripExtensions(Remainder->getOperand(1));
  if (auto *Known = dyn_cast<ConstantInt>(Modulus)) {
    unsigned Length = Known->getValue().getActiveBits();
    return Length > NarrowBits && Length <= Bits ? Known : nullptr;
  }
  return !isa<Constant>(Modulus) &&
                 widthOf(Modulus) <= std::min(Bits, NarrowBits)
             ? Modulus
             : nullptr;
}

static bool isAdded(Value *V) {
  return any_of(V->users(), [](User *U) {
    return isa<AddOperator, SubOperator>(U) || (isa<ZExtInst>(U) && isAdded(U));
  });
}

namespace {

/// A sweep that fills an array with residues.
struct Filling {
  Sweep Pass;
  Value *Modulus;
  /// Those that read where it writes, if that is worth a version.
  SmallVector<Instruction *> Loads;
};

} // namespace

static std::optional<Filling> findFilling(Loop &Inner, LoopVersions &Versions) {
  SmallVector<Instruction *, 0> Code = codeOf(Inner);
  const auto *First = find_if(Code, IsaPred<StoreInst>);
  Value *Modulus =
      First != Code.end() ? modulusStored(*cast<StoreInst>(*First)) : nullptr;
  std::optional<Sweep> S = Modulus ? Sweep::of(Inner, Versions) : std::nullopt;
  if (!S || !S->Outer->isLoopInvariant(Modulus))
    return std::nullopt;
  Type *Element = getLoadStoreType(*First);
  auto IsElement = [&](Instruction *I) {
    return S->alwaysAccesses(*I) && getLoadStoreType(I) == Element &&
           I->getDataLayout().typeSizeEqualsStoreSize(Element);
  };
  if (!all_of(S->Stores, [&](StoreInst *Store) {
        return IsElement(Store) && modulusStored(*Store) == Modulus &&
               S->canBound(*Store,
                           S->Outer->getLoopPreheader()->getTerminator()) &&
               S->isDense(*Store);
      }))
    return std::nullopt;
  SmallVector<Instruction *> Loads(
      make_filter_range(Code, [&](Instruction *Load) {
        return isa<LoadInst>(Load) && IsElement(Load) &&
               any_of(S->Stores, [&](StoreInst *Store) {
                 return Store->getPointerOperand() == Load->getOperand(0);
               });
      }));
  if (!S->Outer->getParentLoop() || none_of(Loads, isAdded))
    Loads.clear();
  return Filling{*S, Modulus, Loads};
}

/// What stands for the modulus of \p Found throughout the function. That is its
/// source, or a pointer and an offset if the sweep has just read it there and
/// leaves it alone.
static std::pair<Value *, int64_t> homeOf(const Filling &Found, Value *Source,
                                          AAResults &Aliases) {
  auto *Load = dyn_cast<LoadInst>(Source);
  if (!Load || !Load->isSimple() ||
      !nothingWritesBetween(
          *Load, *Found.Pass.Outer->getLoopPreheader()->getTerminator()) ||
      any_of(Found.Pass.Stores, [&](StoreInst *Store) {
        return isModSet(
            Aliases.getModRefInfo(Store, MemoryLocation::get(Load)));
      }))
    return {Source, 0};
  int64_t Offset = 0;
  Value *Base = GetPointerBaseWithConstantOffset(Load->getPointerOperand(),
                                                 Offset, Load->getDataLayout());
  return {Base, Offset};
}

/// Where the range is emptied on account of \p I, or null if \p I fills it.
/// Other loops do that before they start.
static Instruction *placeToForget(Instruction &I, ArrayRef<Filling> Fillings,
                                  LoopVersions &Versions) {
  if (any_of(Fillings, [&](const Filling &Each) {
        return Each.Pass.Outer->contains(&I);
      }))
    return nullptr;
  Instruction *Place = isa<PHINode>(I) || I.isEHPad()
                           ? &*I.getParent()->getFirstInsertionPt()
                           : &I;
  for (Loop *L = Versions.get<LoopAnalysis>().getLoopFor(I.getParent());
       L && L->getLoopPreheader() &&
       none_of(
           Fillings,
           [&](const Filling &Each) { return L->contains(Each.Pass.Outer); });
       L = L->getParentLoop())
    Place = L->getLoopPreheader()->getTerminator();
  return Place;
}

/// The union if they touch and \p MayJoin, and otherwise \p New.
static Swath join(IRBuilderBase &B, Swath Old, Swath New, Value *MayJoin) {
  Value *Touches = B.CreateAnd({B.CreateICmpULE(New.Begin, Old.End),
                                B.CreateICmpULE(Old.Begin, New.End), MayJoin});
  auto Further = [&](CmpInst::Predicate Than, Value *X, Value *Y) {
    return B.CreateSelect(B.CreateAnd(Touches, B.CreateICmp(Than, X, Y)), X, Y);
  };
  return {Further(CmpInst::ICMP_ULT, Old.Begin, New.Begin),
          Further(CmpInst::ICMP_UGT, Old.End, New.End)};
}

/// \p Filled holds the ends of the range.
static void track(Filling &Each, Swath Filled, LoopVersions &Versions) {
  Sweep &S = Each.Pass;
  IRBuilder<> B(S.Outer->getLoopPreheader()->getTerminator());
  Swath Known{B.CreateLoad(B.getPtrTy(), Filled.Begin),
              B.CreateLoad(B.getPtrTy(), Filled.End)};
  auto Distance = [&](Value *To, Value *From) {
    return B.CreatePtrDiff(B.getInt8Ty(), To, From);
  };
  // Elements that lie across each other would mix their residues.
  uint64_t Size = widthOf(S.Stores[0]->getValueOperand()) / 8;
  auto IsInStep = [&](Value *Bytes) {
    return B.CreateIsNull(
        B.CreateSRem(Bytes, ConstantInt::get(Bytes->getType(), Size)));
  };
  // One run's stores must meet each other, and reach those of the next.
  Swath Run = S.firstRun(B, *S.Stores[0]);
  Value *Stride = S.stride(B, *S.Stores[0]);
  for (StoreInst *Store : drop_begin(S.Stores)) {
    Swath Next = S.firstRun(B, *Store);
    S.Holds.append({B.CreateICmpULE(Next.Begin, Run.End),
                    B.CreateICmpULE(Run.Begin, Next.End),
                    B.CreateICmpEQ(S.stride(B, *Store), Stride),
                    IsInStep(Distance(Next.Begin, Run.Begin))});
    Run = join(B, Run, Next, B.getTrue());
  }
  S.Holds.push_back(IsInStep(Stride));
  S.Holds.push_back(
      B.CreateICmpULE(Stride, B.CreateZExtOrTrunc(Distance(Run.End, Run.Begin),
                                                  Stride->getType())));
  if (S.Guard)
    S.requireEntry(B);
  Swath Written = S.repeated(B, Run, Stride);
  Value *Fits = IsInStep(Distance(Written.Begin, Known.Begin)),
        *IsWhole = B.CreateAnd(S.Holds);
  Swath Both = join(B, Known, Written, Fits);
  Value *Nothing = Constant::getNullValue(B.getPtrTy());
  B.CreateStore(B.CreateSelect(IsWhole, Both.Begin, Nothing), Filled.Begin);
  B.CreateStore(B.CreateSelect(IsWhole, Both.End, Nothing), Filled.End);
  if (Each.Loads.empty())
    return;
  Value *IsFilled =
      B.CreateAnd({IsWhole, Fits, B.CreateICmpULE(Known.Begin, Written.Begin),
                   B.CreateICmpULE(Written.End, Known.End)});
  Versions.add(*S.Outer)->setCondition(IsFilled);
  for (Instruction *Load : Each.Loads) {
    B.SetInsertPoint(Load->getNextNode());
    B.CreateAssumption(B.CreateICmpULT(
        Load, B.CreateZExtOrTrunc(Each.Modulus, Load->getType())));
  }
}

bool versionOnContents(LoopVersions &Versions) {
  Function &F = Versions.F;
  // By the modulus's home, type and bits, and the type of the elements.
  MapVector<std::tuple<std::pair<Value *, int64_t>, Type *, unsigned, Type *>,
            SmallVector<Filling, 0>>
      Groups;
  for (Loop *L : Versions.loops())
    if (auto Found =
            L->isInnermost() ? findFilling(*L, Versions) : std::nullopt) {
      auto [Source, Bits] =
          Versions.Unshortened.contains(Found->Modulus)
              ? Versions.Unshortened.at(Found->Modulus)
              : significantBits(Found->Modulus, F.getDataLayout());
      Groups[{homeOf(*Found, Source, Versions.get<AAManager>()),
              Source->getType(), Bits, Found->Pass.Stores[0]->getAccessType()}]
          .push_back(*Found);
    }
  Groups.remove_if([&](auto &Group) {
    return callsSetjmp(F) ||
           any_of(instructions(F), IsaPred<CatchSwitchInst>) ||
           all_of(Group.second,
                  [](const Filling &Each) { return Each.Loads.empty(); });
  });

  SmallVector<AllocaInst *> Slots;
  for (auto &[Key, Fillings] : Groups) {
    IRBuilder<> B(&F.getEntryBlock().front());
    AllocaInst *Begin = B.CreateAlloca(B.getPtrTy()),
               *End = B.CreateAlloca(B.getPtrTy());
    Slots.append({Begin, End});
    SmallVector<Instruction *> Resets{&*B.GetInsertPoint()};
    for (Instruction &I : instructions(F))
      if (&I == std::get<0>(Key).first ||
          (writesProgramMemory(I) &&
           !is_contained(Slots, getLoadStorePointerOperand(&I))))
        if (Instruction *Place = placeToForget(I, Fillings, Versions);
            Place && Place != Resets.back())
          Resets.push_back(Place);
    for (Instruction *Before : Resets)
      for (AllocaInst *Slot : {Begin, End})
        IRBuilder<>(Before).CreateStore(Constant::getNullValue(B.getPtrTy()),
                                        Slot);
  }
  for (auto [Index, Group] : enumerate(Groups))
    for (Filling &Each : Group.second)
      track(Each, {Slots[2 * Index], Slots[2 * Index + 1]}, Versions);
  PromoteMemToReg(Slots, Versions.get<DominatorTreeAnalysis>());
  return !Groups.empty();
}

} // namespace modfold
