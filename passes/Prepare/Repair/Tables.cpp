#include "modfold/Prepare/Repair/Tables.h"
#include "modfold/Analysis/Secrecy.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Calls/Calls.h"
#include "modfold/Prepare/Repair/Pointers.h"
#include "modfold/Prepare/Repair/Writes.h"
#include "modfold/Target/Target.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

#define DEBUG_TYPE "modfold-repair"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumScanned, "Accesses to tables that became scans");

static constexpr int64_t MaxEntries = 256, MaxSecretEntries = 65536;

static Value *baseOf(Value *Pointer) {
  while (auto *GEP = dyn_cast<GEPOperator>(Pointer))
    Pointer = GEP->getPointerOperand();
  return Pointer;
}

static bool isCallee(const Use &U) {
  return isa<CallBase>(U.getUser()) &&
         cast<CallBase>(U.getUser())->isCallee(&U);
}

/// As in (bit ? add : sub)(x, y), on wide numbers. A choice between functions
/// of words is more often an interpreter's.
static bool picksOperation(const Use &U, Secrecy &Levels) {
  // Older versions of Clang pass and return 128 bits as a pair of words.
  bool GivesPair = U.getUser()->getType()->isStructTy();
  return isCallee(U) &&
         any_of(cast<CallBase>(U.getUser())->args(), [&](Value *Given) {
           return Given->getType()->isPointerTy()
                      ? Levels.holdsWideResidues(Given)
                      : isWide(Given) ||
                            (GivesPair && Levels.of(Given) == Level::Field);
         });
}

/// As std::min does.
static bool returnsChoice(Value *Call) {
  Function *Callee = bodyCalledBy(Call);
  return Callee && any_of(returnsOf(*Callee), [](ReturnInst *Return) {
           return isa<SelectInst>(baseOf(Return->getReturnValue()));
         });
}

void findLookups(Function &F, Secrecy &Levels, SmallVectorImpl<Lookup> &Into) {
  for (Instruction &I : instructions(F)) {
    if (!isa<LoadInst, StoreInst, CallBase>(I) || I.isLifetimeStartOrEnd() ||
        describedMemory(&I))
      continue;
    for (Use &U : I.operands()) {
      if (!U->getType()->isPointerTy() || Levels.of(U) == Level::Public ||
          (isa<StoreInst>(I) && !U.getOperandNo()))
        continue;
      bool IsSecret = Levels.of(U) == Level::Secret;
      auto IsData = [&](Value *V) {
        return Levels.of(V) >= (IsSecret ? Level::Secret : Level::Unmarked);
      };
      Lookup Found{
          &I, U.getOperandNo(), {}, Levels.of(U) == Level::Field, IsSecret};
      Value *Base = baseOf(U);
      auto *Select = dyn_cast<SelectInst>(Base);
      bool PicksOperation = picksOperation(U, Levels);
      if (Select && IsData(Select->getCondition()) &&
          (IsSecret || PicksOperation || Levels.holdsFieldValues(U) ||
           Levels.holdsOperands(U))) {
        Found.Secrets.emplace_back(Select->getCondition());
      }
      if (IsSecret || PicksOperation || Levels.holdsWideResidues(U)) {
        for (Value *V = U; V != Base; V = cast<User>(V)->getOperand(0))
          for (Value *Index : make_filter_range(
                   drop_begin(cast<User>(V)->operand_values()), IsData))
            Found.Secrets.emplace_back(Index);
        auto *Call = dyn_cast<CallBase>(Base);
        if (IsData(Base) && (Call ? IsSecret || any_of(Call->args(), IsData)
                                  : isa<LoadInst, PHINode>(Base)))
          Found.Secrets.emplace_back(Base);
      }
      if (returnsChoice(Base) && IsData(Base) && Levels.holdsFieldValues(U) &&
          !is_contained(Found.Secrets, Base))
        Found.Secrets.emplace_back(Base);
      // LLVM makes c ? p[3] : p[4] into p[c ? 3 : 4].
      for (Value *V = U; V != Base && Found.Secrets.empty();
           V = cast<User>(V)->getOperand(0))
        if (Value *Index = cast<User>(V)->op_end()[-1], *Condition;
            match(Index,
                  m_Select(m_Value(Condition), m_Constant(), m_Constant())) &&
            Levels.of(Condition) == Level::Field)
          Found.Secrets.emplace_back(Index);
      if (!Found.Secrets.empty())
        Into.push_back(std::move(Found));
    }
  }
}

static Value *temporary(Instruction &Near, Type *Ty, Align Alignment) {
  BasicBlock &Entry = Near.getFunction()->getEntryBlock();
  AllocaInst *Slot = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Ty);
  Slot->setAlignment(std::max(Alignment, Slot->getAlign()));
  return Slot;
}

namespace {

/// Visits every entry of one array on the way to an address.
class Scan {
public:
  Scan(Instruction &Access, const Address &Where, unsigned Which,
       ArrayRef<WeakTrackingVH> Secrets)
      : B(&Access), Where(Where), Which(Which),
        Positions(Where.positions(B, Secrets)), Secret(Positions[Which]) {}

  /// The pieces of the chosen entry.
  LoopState read(ArrayRef<Piece> Pieces, MaybeAlign Alignment);
  /// Repeats \p Write for each entry, to no effect but on the chosen one.
  void repeat(Instruction &Write, unsigned Operand,
              Value *Destination = nullptr);

  IRBuilder<> B;

private:
  Value *number(int64_t N) { return ConstantInt::get(Secret->getType(), N); }
  Value *entry(Value *Position) {
    Positions[Which] = Position;
    return Where.at(B, Positions);
  }
  /// LLVM would use the difference from the secret to count the loop.
  Value *isChosen(Value *Position) {
    const Target &T = Target::of(*B.GetInsertBlock()->getParent());
    Type *Word = B.getIntNTy(T.wordBits());
    Value *Hidden = T.opaque(B, B.CreateZExtOrTrunc(Position, Word));
    return B.CreateICmpEQ(Hidden, B.CreateZExtOrTrunc(Secret, Word));
  }
  /// An entry may be less aligned than the one that the source named.
  Align aligned(MaybeAlign Named) const {
    return commonAlignment(Named.valueOrOne(), Where.Indices[Which].Stride);
  }

  const Address &Where;
  unsigned Which;
  SmallVector<Value *> Positions;
  Value *Secret;
};

} // namespace

LoopState Scan::read(ArrayRef<Piece> Pieces, MaybeAlign Alignment) {
  auto Load = [&](Value *Position) {
    Value *Entry = entry(Position);
    LoopState Loaded;
    for (const Piece &Each : Pieces)
      Loaded.push_back(Each.load(B, Entry, aligned(Alignment)));
    return Loaded;
  };
  return emitLoop(B, number(1), number(Where.Indices[Which].Count),
                  Load(number(0)), [&](Value *Position, const LoopState &Best) {
                    Value *IsChosen = isChosen(Position);
                    LoopState Next = Load(Position);
                    for (auto [Each, New, Old] : zip_equal(Pieces, Next, Best))
                      New = Each.choose(B, IsChosen, New, Old);
                    return Next;
                  });
}

void Scan::repeat(Instruction &Write, unsigned Operand, Value *Destination) {
  Instruction *Copy = Write.clone();
  Value *IsChosen = nullptr;
  emitCountedLoop(B, number(Where.Indices[Which].Count), {},
                  [&](Value *Position, const LoopState &) {
                    IsChosen = isChosen(Position);
                    Copy->setOperand(Operand, entry(Position));
                    B.Insert(Copy);
                    return LoopState();
                  });
  if (Destination)
    Copy->setOperand(0, Destination);
  if (auto *Store = dyn_cast<StoreInst>(Copy))
    Store->setAlignment(aligned(Store->getAlign()));
  else if (Operand)
    cast<MemTransferInst>(Copy)->setSourceAlignment(
        aligned(cast<MemTransferInst>(Copy)->getSourceAlign()));
  else
    cast<MemIntrinsic>(Copy)->setDestAlignment(
        aligned(cast<MemIntrinsic>(Copy)->getDestAlign()));
  predicate(*Copy, IsChosen);
}

/// Makes \p Copy take its source from a temporary, which \p Fill writes.
static void stage(MemTransferInst &Copy, function_ref<void(Value *)> Fill) {
  uint64_t Length = cast<ConstantInt>(Copy.getLength())->getZExtValue();
  Value *Slot = temporary(
      Copy, ArrayType::get(Type::getInt8Ty(Copy.getContext()), Length),
      std::max(Copy.getSourceAlign().valueOrOne(),
               Copy.getDestAlign().valueOrOne()));
  Fill(Slot);
  Copy.setSource(Slot);
}

static void scan(const Access &Wanted, Scan Table) {
  auto &I = *cast<Instruction>(Wanted.Pointer->getUser());
  auto *Copy = dyn_cast<MemTransferInst>(&I);
  if (auto *Load = dyn_cast<LoadInst>(&I)) {
    Piece Whole{0, I.getType(), !I.getType()->isPointerTy()};
    I.replaceAllUsesWith(Table.read(Whole, Load->getAlign()).front());
  } else if (Wanted.Writes) {
    Table.repeat(I, Wanted.Pointer->getOperandNo());
  } else if (SmallVector<Piece> Pieces = piecesOf(*Copy); !Pieces.empty()) {
    LoopState Chosen = Table.read(Pieces, Copy->getSourceAlign());
    for (auto [Each, V] : zip_equal(Pieces, Chosen))
      Each.store(Table.B, V, Copy->getRawDest(), Copy->getDestAlign());
  } else {
    return stage(*Copy, [&](Value *Slot) { Table.repeat(I, 1, Slot); });
  }
  I.eraseFromParent();
}

/// Spells out the copy that an argument by value stands for.
static void copyArgument(CallBase &Call, unsigned Index) {
  Type *Ty = Call.getParamByValType(Index);
  Align Alignment = Call.getParamAlign(Index).valueOrOne();
  Value *Slot = temporary(Call, Ty, Alignment);
  IRBuilder<>(&Call).CreateMemCpy(Slot, Alignment, Call.getArgOperand(Index),
                                  Alignment,
                                  Call.getDataLayout().getTypeAllocSize(Ty));
  Call.setArgOperand(Index, Slot);
  if (auto *Plain = dyn_cast<CallInst>(&Call))
    Plain->setTailCall(false);
}

/// \p Pointer, as it would be if it started from \p Base.
static Value *rebase(IRBuilderBase &B, Value *Pointer, Value *Base) {
  auto *GEP = dyn_cast<GetElementPtrInst>(Pointer);
  if (!GEP)
    return Base;
  Instruction *Copy = GEP->clone();
  Copy->setOperand(0, rebase(B, GEP->getPointerOperand(), Base));
  return B.Insert(Copy);
}

/// Whether the access at \p Pointer would be undefined if it went to \p Object.
static bool isForbidden(Value *Object, Use &Pointer) {
  auto &I = *cast<Instruction>(Pointer.getUser());
  auto *Global = dyn_cast<GlobalVariable>(Object);
  return any_of(plainAccessesOf(I), [&](const Access &Each) {
    return Each.Pointer == &Pointer && Each.End &&
           (isa<UndefValue>(Object) ||
            (Each.Writes && Global && Global->isConstant()) ||
            (isa<ConstantPointerNull>(Object) &&
             !NullPointerIsDefined(
                 I.getFunction(),
                 Object->getType()->getPointerAddressSpace())));
  });
}

static Obstacle unfold(Use &Pointer, SelectInst &Select, bool Trusts,
                       Objects &Memory) {
  auto &I = *cast<Instruction>(Pointer.getUser());
  if (I.isTerminator() || I.isVolatile() || I.isAtomic() ||
      (isa<CallInst>(I) && !isa<MemIntrinsic>(I) && !bodyCalledBy(&I) &&
       (Trusts || !isCallee(Pointer))) ||
      (isa<CallInst>(I) && (cast<CallInst>(I).isMustTailCall() ||
                            cast<CallInst>(I).cannotDuplicate())))
    return "is passed to code that is not known";
  // The source can only have got here with the other side.
  for (unsigned Side : {1, 2})
    if (Value *Object = getUnderlyingObject(Select.getOperand(Side));
        isForbidden(Object, Pointer)) {
      IRBuilder<> B(&I);
      Pointer.set(rebase(B, Pointer, Select.getOperand(3 - Side)));
      return std::nullopt;
    }
  for (Value *Side : drop_begin(Select.operand_values()))
    if (auto *Phi = dyn_cast<PHINode>(Side);
        Phi && !spellAsChoice(*Phi, Trusts, Memory))
      return std::nullopt;
  // A direct call of a function for another processor might be inlined.
  if (any_of(only<Function>(Select.operand_values()), [&](Function *Callee) {
        return Callee->hasFnAttribute(Attribute::AlwaysInline) &&
               environmentOf(*Callee) != environmentOf(*I.getFunction());
      }))
    return "leads to a function with other attributes";
  Obstacle Why;
  for (Value *Side : drop_begin(Select.operand_values()))
    if (std::optional<Address> Where = Memory.locate(Side, 0, 1);
        !Trusts && !isa<SelectInst, Function>(baseOf(Side)) &&
        (!Where || !Where->IsValid)) {
      Memory.ask(Side, /*NeedsSize=*/!Where);
      Why = "may point to memory that is not valid";
    }
  if (Why)
    return Why;

  Instruction *Ends[2];
  SplitBlockAndInsertIfThenElse(Select.getCondition(), &I, &Ends[0], &Ends[1]);
  PHINode *Result =
      I.use_empty() ? nullptr : IRBuilder<>(&I).CreatePHI(I.getType(), 2);
  for (auto [End, Side] :
       zip_equal(Ends, drop_begin(Select.operand_values()))) {
    IRBuilder<> B(End);
    Instruction *Copy = I.clone();
    for (Use &U : Copy->operands())
      if (baseOf(U) == &Select)
        U = rebase(B, U, Side);
    B.Insert(Copy)->setDebugLoc(I.getDebugLoc());
    if (Result)
      Result->addIncoming(Copy, End->getParent());
  }
  if (Result)
    I.replaceAllUsesWith(Result);
  I.eraseFromParent();
  return std::nullopt;
}

/// For a pointer whose base depends on a secret.
static Obstacle repairBase(Use &Pointer, bool Trusts, Objects &Memory) {
  Value *Base = baseOf(Pointer);
  if (auto *Load = dyn_cast<LoadInst>(Base))
    return Trusts ? "is itself read from memory" : spellAsChoice(*Load, Memory);
  if (isa<PHINode, SelectInst>(Base)) {
    Obstacle Why =
        isa<PHINode>(Base)
            ? spellAsChoice(*cast<PHINode>(Base), Trusts, Memory)
            : unfold(Pointer, *cast<SelectInst>(Base), Trusts, Memory);
    if (!Why)
      return Why;
    bool MayBeNull =
        !isForbidden(Constant::getNullValue(Base->getType()), Pointer);
    Value *Entry = spellAsIndex(Pointer, MayBeNull, Trusts, Memory);
    if (!Entry)
      return Why;
    IRBuilder<> B(cast<Instruction>(Pointer.getUser()));
    Pointer.set(rebase(B, Pointer, Entry));
    return std::nullopt;
  }
  Function *Body = bodyCalledBy(Base);
  return Body && (Trusts || isAccessor(*Body)) &&
                 forceInline(*cast<CallBase>(Base))
             ? Obstacle()
             : "comes from a function that cannot be inlined";
}

/// With \p Trusts, the marks promise that the whole table is there.
static Obstacle repair(Use &Pointer, ArrayRef<WeakTrackingVH> Secrets,
                       bool Trusts, Objects &Memory) {
  auto &I = *cast<Instruction>(Pointer.getUser());
  auto IsSecret = [&](Value *V) { return is_contained(Secrets, V); };
  Value *Base = baseOf(Pointer);
  if (IsSecret(isa<SelectInst>(Base) ? cast<User>(Base)->getOperand(0)
                                     : Base)) {
    // An index can be scanned even if its table's address stays as it is.
    Obstacle Why = repairBase(Pointer, Trusts, Memory);
    if (!Why || Secrets.size() == 1)
      return Why;
  }

  SmallVector<Access, 2> Plain = plainAccessesOf(I);
  const Access *Wanted = find_if(
      Plain, [&](const Access &Each) { return Each.Pointer == &Pointer; });
  bool IsPlain = Wanted != Plain.end();
  std::optional<Address> Where =
      Memory.locate(Pointer, 0, IsPlain ? Wanted->End : 1);
  auto LeavesPublicEntry = [&](const Address::Index &Outer,
                               const Address::Index &Inner) {
    return Inner.MayOverrun && !Inner.IsRow && IsSecret(Inner.V) &&
           !IsSecret(Outer.V);
  };
  if (!Where || std::adjacent_find(Where->Indices.begin(), Where->Indices.end(),
                                   LeavesPublicEntry) != Where->Indices.end()) {
    Memory.ask(Pointer, /*NeedsSize=*/true);
    return "is in a table of unknown size";
  }
  int64_t Entries = 1;
  unsigned Which = 0;
  for (auto [Index, Array] : enumerate(Where->Indices))
    if (IsSecret(Array.V) && Entries <= MaxSecretEntries) {
      Entries *= Array.Count;
      Which = Index;
    }
  if (Entries > (Trusts ? MaxSecretEntries : MaxEntries))
    return Trusts ? "is in a table of more than 65,536 entries"
                  : "is in a table of more than 256 entries";
  // An earlier repair has replaced the pointer, and another round will follow.
  if (Where->Indices.empty() || !IsSecret(Where->Indices[Which].V))
    return "has changed";

  auto *Call = dyn_cast<CallBase>(&I);
  if (IsPlain && Wanted->Writes && !Where->IsOwned && !Trusts) {
    Memory.ask(Pointer, /*NeedsSize=*/true);
    return "writes to a table that is not a local variable";
  }
  if (isa<MemMoveInst>(I) &&
      (!IsPlain || piecesOf(cast<MemIntrinsic>(I)).empty()))
    return "moves a long block of memory";
  if (IsPlain && mayBeRestricted(Base))
    forgetRestrict(*I.getFunction());
  if (IsPlain)
    scan(*Wanted, Scan(I, *Where, Which, Secrets));
  else if (Call && Call->isByValArgument(Pointer.getOperandNo()))
    copyArgument(*Call, Pointer.getOperandNo());
  else if (!Call)
    return "has a volatile or atomic access";
  else if (!forceInline(*Call))
    return "is passed to code that is not known";
  NumScanned += IsPlain;
  return std::nullopt;
}

bool repairLookup(Lookup &Wanted, Objects &Memory) {
  if (!Wanted.User)
    return false;
  Function &F = *cast<Instruction>(Wanted.User)->getFunction();
  Wanted.Why = repair(cast<User>(Wanted.User)->getOperandUse(Wanted.Operand),
                      Wanted.Secrets, Wanted.IsSecret, Memory);
  if (!Wanted.Why)
    forgetAccessPatterns(F);
  return !Wanted.Why;
}

} // namespace modfold
