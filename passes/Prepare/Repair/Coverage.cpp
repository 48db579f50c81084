#include "modfold/Prepare/Repair/Coverage.h"
#include "modfold/Analysis/DataFlow.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace modfold {

SmallVector<Access, 2> plainAccessesOf(Instruction &I) {
  if (I.isVolatile() || I.isAtomic())
    return {};
  if (isa<LoadInst, StoreInst>(I)) {
    TypeSize Size = I.getDataLayout().getTypeStoreSize(getLoadStoreType(&I));
    if (Size.isScalable())
      return {};
    return {{&I.getOperandUse(isa<StoreInst>(I)), 0, int64_t(Size),
             isa<StoreInst>(I), getLoadStoreAlignment(&I)}};
  }
  auto *Block = dyn_cast<MemIntrinsic>(&I);
  auto *Length = Block ? dyn_cast<ConstantInt>(Block->getLength()) : nullptr;
  if (!Length || !Length->getValue().isIntN(MaxOffsetBits) ||
      !isa<MemSetInst, MemTransferInst>(I))
    return {};
  auto Size = int64_t(Length->getZExtValue());
  SmallVector<Access, 2> Both = {{&I.getOperandUse(0), 0, Size, /*Writes=*/true,
                                  Block->getDestAlign().valueOrOne()}};
  if (auto *Copy = dyn_cast<MemTransferInst>(&I))
    Both.push_back({&I.getOperandUse(1), 0, Size, /*Writes=*/false,
                    Copy->getSourceAlign().valueOrOne()});
  return Both;
}

namespace {

/// Looks for an access to one byte. Each answer is the end of the bytes that
/// are accessed with it on every path, or nothing.
class Search {
public:
  using Answer = std::optional<int64_t>;
  /// How far a pointer is from the one that is asked about, if that is known.
  using Distance = function_ref<std::optional<int64_t>(Value *)>;

  Search(int64_t Byte, bool Writes) : Byte(Byte), Writes(Writes) {}

  Answer after(BasicBlock &Head, Distance Of, const LoopInfo *Loops);
  Answer before(BasicBlock &Head, Distance Of,
                function_ref<bool(BasicBlock *)> ChangesAddress);

  /// What all the accesses that were found show of the pointer.
  Align Alignment{Value::MaximumAlignment};

private:
  Answer inCallee(CallBase &Call, Distance Of);
  bool isQuiet(Instruction &I, unsigned Depth = MaxDepth);
  /// Returns whether the search ends at \p I, with \p Found.
  bool endsAt(Instruction &I, Distance Of, Answer &Found);
  Answer from(BasicBlock &Block, Distance Of, const LoopInfo *Loops,
              DenseMap<BasicBlock *, Answer> &Seen);

  static constexpr unsigned MaxDepth = 6;
  int64_t Byte;
  bool Writes;
  unsigned Depth = 0;
  int Budget = 4000;
  DenseMap<Function *, bool> Quiet;
};

} // namespace

static Search::Answer least(Search::Answer A, Search::Answer B) {
  return A && B ? std::min(A, B) : std::nullopt;
}

/// Whether \p I neither frees memory, nor synchronises, nor leaves by a side
/// door.
bool Search::isQuiet(Instruction &I, unsigned Depth) {
  if (I.isAtomic() || I.isVolatile() || isa<UnreachableInst>(I))
    return false;
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call ||
      (Call->hasFnAttr(Attribute::NoFree) &&
       Call->hasFnAttr(Attribute::NoSync) && Call->willReturn() &&
       Call->doesNotThrow()) ||
      isa<MemIntrinsic>(I))
    return true;
  Function *Callee = calleeOf(I);
  if (!Callee || !Depth)
    return false;
  if (auto [Entry, IsNew] = Quiet.try_emplace(Callee, false); !IsNew)
    return Entry->second;
  bool Result = all_of(instructions(*Callee), [&](Instruction &Inner) {
    return isQuiet(Inner, Depth - 1);
  });
  return Quiet[Callee] = Result;
}

Search::Answer Search::inCallee(CallBase &Call, Distance Of) {
  Function *Callee = calleeOf(Call);
  if (!Callee || Depth == MaxDepth)
    return std::nullopt;
  auto Inner = [&](Value *Pointer) -> std::optional<int64_t> {
    int64_t Offset;
    auto *Parameter = dyn_cast<Argument>(GetPointerBaseWithConstantOffset(
        Pointer, Offset, Call.getDataLayout()));
    std::optional<int64_t> Outer =
        Parameter && !Parameter->hasByValAttr()
            ? Of(Call.getArgOperand(Parameter->getArgNo()))
            : std::nullopt;
    return Outer ? std::optional(*Outer + Offset) : std::nullopt;
  };
  if (none_of(Callee->args(), [&](Argument &Parameter) {
        return Parameter.getType()->isPointerTy() && Inner(&Parameter);
      }))
    return std::nullopt;
  ++Depth;
  DenseMap<BasicBlock *, Answer> Seen;
  Answer Found = from(Callee->getEntryBlock(), Inner, nullptr, Seen);
  --Depth;
  return Found;
}

bool Search::endsAt(Instruction &I, Distance Of, Answer &Found) {
  Found.reset();
  if (--Budget < 0 || !isQuiet(I))
    return true;
  SmallVector<Access, 2> Accesses = plainAccessesOf(I);
  auto *Call = dyn_cast<CallBase>(&I);
  for (unsigned Index : seq(Call ? Call->arg_size() : 0))
    if (Type *Copied = Call->getParamByValType(Index))
      Accesses.push_back({&Call->getArgOperandUse(Index), 0,
                          int64_t(I.getDataLayout().getTypeStoreSize(Copied)),
                          false, Call->getParamAlign(Index).valueOrOne()});
  for (const Access &Each : Accesses)
    if (std::optional<int64_t> At =
            Each.Writes || !Writes ? Of(*Each.Pointer) : std::nullopt;
        At && *At + Each.Begin <= Byte && Byte < *At + Each.End) {
      Found = *At + Each.End;
      Alignment = std::min(Alignment, commonAlignment(Each.Alignment, *At));
    }
  if (!Found && Call)
    Found = inCallee(*Call, Of);
  return Found.has_value();
}

/// A block that is met again on its own path has no answer yet, so no search
/// goes round a loop. \p Loops also keep it from starting another iteration.
Search::Answer Search::from(BasicBlock &Block, Distance Of,
                            const LoopInfo *Loops,
                            DenseMap<BasicBlock *, Answer> &Seen) {
  if (auto [Entry, IsNew] = Seen.try_emplace(&Block); !IsNew)
    return Entry->second;
  Answer Found;
  if (Loops && Loops->isLoopHeader(&Block))
    return Found;
  if (none_of(Block, [&](Instruction &I) { return endsAt(I, Of, Found); }) &&
      !succ_empty(&Block)) {
    Found = INT64_MAX;
    for (BasicBlock *Next : successors(&Block))
      Found = Found ? least(Found, from(*Next, Of, Loops, Seen)) : Found;
  }
  return Seen[&Block] = Found;
}

Search::Answer Search::after(BasicBlock &Head, Distance Of,
                             const LoopInfo *Loops) {
  DenseMap<BasicBlock *, Answer> Seen = {{&Head, std::nullopt}};
  Answer Found = INT64_MAX;
  for (BasicBlock *Next : successors(&Head))
    Found = least(Found, from(*Next, Of, Loops, Seen));
  return Found;
}

/// A path that goes round a loop is as good as the paths into that loop.
Search::Answer Search::before(BasicBlock &Head, Distance Of,
                              function_ref<bool(BasicBlock *)> ChangesAddress) {
  SmallSetVector<BasicBlock *, 8> Blocks;
  Blocks.insert(&Head);
  Answer All = INT64_MAX;
  for (unsigned Next = 0; All && Next < Blocks.size(); ++Next) {
    BasicBlock *Block = Blocks[Next];
    Answer Found;
    if (any_of(reverse(*Block),
               [&](Instruction &I) { return endsAt(I, Of, Found); }) ||
        pred_empty(Block) || ChangesAddress(Block))
      All = least(All, Found);
    else
      Blocks.insert(pred_begin(Block), pred_end(Block));
  }
  return All == INT64_MAX ? std::nullopt : All;
}

MaybeAlign coveredAlignment(const Access &Wanted, BasicBlock &Head,
                            LoopFacts &Facts) {
  ScalarEvolution &SE = Facts.Evolution;
  const SCEV *Own = SE.getSCEV(*Wanted.Pointer);
  // The arm must not load or choose its own address.
  if (!SE.dominates(Own, &Head))
    return std::nullopt;
  auto Distance = [&](Value *Other) -> std::optional<int64_t> {
    if (Other->getType() != Wanted.Pointer->get()->getType())
      return std::nullopt;
    return smallConstant(SE.getMinusSCEV(SE.getSCEV(Other), Own),
                         MaxOffsetBits);
  };
  auto ChangesAddress = [&](BasicBlock *Block) {
    return !SE.properlyDominates(Own, Block) ||
           (Facts.Loops.isLoopHeader(Block) &&
            !SE.isLoopInvariant(Own, Facts.Loops.getLoopFor(Block)));
  };
  Align Shown =
      Wanted.Pointer->get()->getPointerAlignment(Head.getDataLayout());
  for (int64_t Byte = Wanted.Begin; Byte < Wanted.End;) {
    Search Earlier(Byte, Wanted.Writes), Later(Byte, Wanted.Writes);
    Search::Answer Before = Earlier.before(Head, Distance, ChangesAddress),
                   End = Before;
    if (!Before)
      End = Later.after(Head, Distance, &Facts.Loops);
    if (!End)
      return std::nullopt;
    Shown = std::max(Shown, (Before ? Earlier : Later).Alignment);
    Byte = *End;
  }
  return Shown;
}

/// Whether \p V comes from a shift that moves along a number as \p L goes
/// round.
static bool isDigit(Value *V, const Loop &L, unsigned Depth = 6) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Depth || !L.contains(I))
    return false;
  if (I->isShift() &&
      (!isa<Constant>(I->getOperand(1)) || isa<PHINode>(I->getOperand(0))) &&
      !L.hasLoopInvariantOperands(I))
    return true;
  if (auto *Phi = dyn_cast<PHINode>(I))
    return any_of(Phi->incoming_values(), [&](Value *Next) {
      return isa<LShrOperator, AShrOperator>(Next) &&
             cast<User>(Next)->getOperand(0) == Phi;
    });
  return isa<BinaryOperator, CastInst, ICmpInst, FreezeInst>(I) &&
         any_of(I->operands(),
                [&](Value *Part) { return isDigit(Part, L, Depth - 1); });
}

bool testsDigit(BasicBlock &Head, const LoopInfo &Loops) {
  const Loop *L = Loops.getLoopFor(&Head);
  return L && isDigit(conditionOf(Head), *L);
}

bool isOperandOfLoop(const Access &Wanted, BasicBlock &Head, LoopFacts &Facts) {
  int64_t Offset;
  Value *Base = GetPointerBaseWithConstantOffset(*Wanted.Pointer, Offset,
                                                 Head.getDataLayout());
  BasicBlock *Block = cast<Instruction>(Wanted.Pointer->getUser())->getParent();
  // Any further test, such as one of a length, may be what makes the read safe.
  return !Wanted.Writes && !Wanted.IsInspected && isa<Argument>(Base) &&
         Offset + Wanted.Begin >= 0 && isUInt<MaxOffsetBits>(Offset) &&
         !Base->getType()->getPointerAddressSpace() &&
         !Head.getDataLayout().getDefaultGlobalsAddressSpace() &&
         !Head.getParent()->nullPointerIsDefined() &&
         Block->getUniquePredecessor() == &Head &&
         testsDigit(Head, Facts.Loops);
}

} // namespace modfold
