#include "modfold/Analysis/Storage.h"
#include "modfold/Analysis/Pointers.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Options.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

bool isPrivate(const Function &F) {
  auto IsPlainCall = [&](const Use &U) {
    const auto *Call = dyn_cast<CallBase>(U.getUser());
    return Call && Call->isCallee(&U) && !Call->isMustTailCall() &&
           Call->getFunctionType() == F.getFunctionType();
  };
  return F.hasLocalLinkage() && !F.isVarArg() &&
         !F.hasFnAttribute(Attribute::Naked) && all_of(F.uses(), IsPlainCall) &&
         !hasMustTailCall(F) && modeOf(F) != Mode::Off && !isCalledFromOff(F);
}

namespace {

/// A copy of more slots than this is not worth splitting.
constexpr unsigned MaxCopiedFields = 64;
/// Each analysis reads every entry of a table, so larger ones stay as they are.
constexpr unsigned MaxTableEntries = 16384;

/// The accesses that start at one offset.
struct Field {
  int64_t Size = 0;
  bool Valid = true;
  Slot Contents{};
};

struct Memory : PointerClass<Field> {
  bool Escapes = false, Cleared = false, Local = true, MayBeNull = false;

  void absorb(const Memory &Other) {
    Escapes |= Other.Escapes;
    Cleared |= Other.Cleared;
    MayBeNull |= Other.MayBeNull;
    Local &= Other.Local;
  }
};

/// A difference of two pointers, as std::vector takes to find its size.
struct Distance {
  Value *Difference, *To, *From;
};

class StorageFinder : PointerClasses<Memory> {
public:
  explicit StorageFinder(Module &M)
      : PointerClasses(M), M(M), Library(Triple(M.getTargetTriple())) {}
  PrivateMemory run();

private:
  bool frees(Value *V) const;
  bool isOnlyASize(Value *Difference) const;
  void addAllocation(CallBase &Call, Memory &Class);
  void describe(Value *Pointer, Memory &Class) override;
  bool isUnderstood(Use &Pointer);
  void addAccess(Instruction &Access);
  void cut(Value *Pointer, int64_t Size);
  void addBoundary(MemTransferInst &Copy, PrivateMemory &Result);
  void addInitialiser(GlobalVariable &Global);

  Module &M;
  TargetLibraryInfoImpl Library;
  SmallVector<Instruction *> Accesses;
  SmallVector<MemIntrinsic *> Blocks;
  SmallVector<Distance> Distances;
};

} // namespace

static bool isOnlyUsedByCode(const Value *V) {
  return all_of(V->users(), [](const User *U) {
    return isa<Instruction>(U) || (isa<GEPOperator>(U) && isOnlyUsedByCode(U));
  });
}

bool isPrivate(const GlobalVariable &Global) {
  return Global.hasLocalLinkage() && !Global.hasSection() &&
         Global.hasDefinitiveInitializer() &&
         !Global.getInitializer()->needsRelocation() &&
         isOnlyUsedByCode(&Global);
}

/// A block of unknown length counts as a row of blocks of this length.
static int64_t lengthOf(const MemIntrinsic &Block) {
  auto *Known = dyn_cast<ConstantInt>(Block.getLength());
  return Known ? Known->getSExtValue() : knownFactor(Block.getLength());
}

/// Fresh memory is like the stack's if LLVM could remove its allocation.
void StorageFinder::addAllocation(CallBase &Call, Memory &Class) {
  TargetLibraryInfo Known(Library, Call.getFunction());
  Constant *Byte = isRemovableAlloc(&Call, &Known)
                       ? getInitialValueOfAllocation(
                             &Call, &Known, Type::getInt8Ty(M.getContext()))
                       : nullptr;
  Class.Escapes = !Byte;
  Class.Cleared = Byte && Byte->isNullValue();
}

void StorageFinder::describe(Value *Pointer, Memory &Class) {
  Class.Local = !isa<GlobalVariable, Argument>(Pointer);
  if (auto *Call = dyn_cast<CallBase>(Pointer))
    addAllocation(*Call, Class);
  else
    Class.Escapes = isFromOutside(Pointer);
}

/// Whether \p V frees its first operand. A replaced operator delete may read it
/// too, so LLVM counts only the calls that it is allowed to leave out.
bool StorageFinder::frees(Value *V) const {
  auto *Call = dyn_cast<CallBase>(V);
  if (!Call || !Call->getType()->isVoidTy())
    return false;
  TargetLibraryInfo Known(Library, Call->getFunction());
  return getFreedOperand(Call, &Known) == Call->getOperand(0);
}

/// Whether \p Difference cannot be turned back into an address.
bool StorageFinder::isOnlyASize(Value *Difference) const {
  return all_of(Difference->users(), [&](User *U) {
    return isa<ICmpInst>(U) || frees(U) ||
           (isa<PossiblyExactOperator>(U) &&
            all_of(U->users(), IsaPred<ICmpInst>));
  });
}

/// Records one use of a pointer, or returns false if it escapes there.
bool StorageFinder::isUnderstood(Use &Pointer) {
  auto *I = cast<Instruction>(Pointer.getUser());
  if (isa<LoadInst>(I) || (isa<StoreInst>(I) && Pointer.getOperandNo() == 1)) {
    Accesses.push_back(I);
    return !getLoadStoreType(I)->isScalableTy();
  }
  if (isa<GEPOperator>(I) && I->getType()->isPointerTy()) {
    unifyWithBase(*cast<GEPOperator>(I));
    return true;
  }
  if (isa<PHINode, SelectInst>(I)) {
    if (isa<ConstantPointerNull>(Pointer) &&
        !NullPointerIsDefined(I->getFunction(),
                              I->getType()->getPointerAddressSpace()))
      place(I).Group.MayBeNull = true;
    else
      unify(I, Pointer);
    return true;
  }
  if (isa<PtrToIntInst>(I))
    return all_of(I->users(), [&](User *Difference) {
      Distance &D =
          Distances.emplace_back(Distance{Difference, Pointer, Pointer});
      return match(Difference, m_Sub(m_PtrToInt(m_Value(D.To)),
                                     m_PtrToInt(m_Value(D.From))));
    });
  if (auto *Block = dyn_cast<MemIntrinsic>(I)) {
    auto *Length = dyn_cast<ConstantInt>(Block->getLength());
    bool Clears = isa<MemSetInst>(I) && match(I->getOperand(1), m_Zero());
    if (Block->isVolatile() ||
        !(Clears || (Length && isa<MemTransferInst>(I))) ||
        (Length && !Length->getValue().isIntN(MaxOffsetBits)))
      return false;
    if (Memory &Class = place(Pointer).Group; !Length)
      Class.Stride = std::gcd(Class.Stride, lengthOf(*Block));
    if (Pointer.getOperandNo() == 0)
      Blocks.push_back(Block);
    return true;
  }
  auto *Call = dyn_cast<CallBase>(I);
  if (Call && Call->isArgOperand(&Pointer) &&
      Private.contains(Call->getCalledFunction())) {
    unify(Call->getCalledFunction()->getArg(Pointer.getOperandNo()), Pointer);
    return true;
  }
  return isa<ICmpInst>(I) || I->isLifetimeStartOrEnd() ||
         (!Pointer.getOperandNo() && frees(I));
}

/// Whether some bits of \p Load are replaced, as in setting a bit-field. The
/// others may be uninitialised, and so outside any range.
static bool isPartlyReplaced(LoadInst &Load) {
  SmallSetVector<Value *, 4> Copies;
  Copies.insert(&Load);
  for (unsigned Next = 0; Next < Copies.size(); ++Next)
    for (User *U : Copies[Next]->users()) {
      const APInt *Kept;
      if (isa<PHINode, SelectInst, FreezeInst>(U))
        Copies.insert(U);
      else if (match(U, m_Or(m_Value(), m_APInt(Kept))) ||
               (match(U, m_And(m_Value(), m_APInt(Kept))) && !Kept->isMask() &&
                !all_of(U->users(), IsaPred<ICmpInst>)))
        return true;
    }
  return false;
}

void StorageFinder::addAccess(Instruction &Access) {
  auto [Class, Offset] = place(getLoadStorePointerOperand(&Access));
  if (Class.Escapes)
    return;
  Type *Ty = getLoadStoreType(&Access);
  Field &F = Class.Fields[Class.wrap(Offset)];
  F.Valid &=
      Ty->isIntegerTy() && (!F.Size || F.Contents.Ty == Ty) &&
      !Access.isVolatile() && !Access.isAtomic() &&
      !(isa<LoadInst>(Access) && isPartlyReplaced(cast<LoadInst>(Access)));
  F.Size = std::max<int64_t>(F.Size, int64_t(DL.getTypeStoreSize(Ty)));
  F.Contents.Ty = dyn_cast<IntegerType>(Ty);
  if (auto *Load = dyn_cast<LoadInst>(&Access))
    F.Contents.Loads.push_back(Load);
  else
    F.Contents.Stores.push_back(cast<StoreInst>(&Access));
}

/// Gives up the fields that straddle either end of a block of memory.
void StorageFinder::cut(Value *Pointer, int64_t Size) {
  auto [Class, Offset] = place(Pointer);
  if (Class.Fields.empty())
    return;
  for (int64_t End : {Class.wrap(Offset), Class.wrap(Offset + Size)}) {
    auto It = Class.Fields.lower_bound(End);
    if (It == Class.Fields.begin()) {
      if (!Class.Stride)
        continue;
      It = Class.Fields.end();
      End += Class.Stride;
    }
    --It;
    It->second.Valid &= It->first + It->second.Size <= End;
  }
}

void StorageFinder::addBoundary(MemTransferInst &Copy, PrivateMemory &Result) {
  Value *Inner = place(Copy.getRawDest()).Group.Escapes ? Copy.getRawSource()
                                                        : Copy.getRawDest();
  auto [Class, Offset] = place(Inner);
  BoundaryCopy Boundary{&Copy};
  unsigned Seen = 0;
  Class.visit(Offset, lengthOf(Copy), [&](int64_t Distance, const Field &F) {
    if (F.Valid && F.Contents.Ty->getBitWidth() > NarrowBits)
      Boundary.Fields.emplace_back(Distance, F.Contents.Ty);
    return ++Seen <= MaxCopiedFields;
  });
  if (Seen <= MaxCopiedFields && !Boundary.Fields.empty())
    Result.BoundaryCopies.push_back(std::move(Boundary));
}

void StorageFinder::addInitialiser(GlobalVariable &Global) {
  auto [Class, Offset] = place(&Global);
  if (Class.Escapes)
    return;
  auto Size = int64_t(DL.getTypeAllocSize(Global.getValueType()));
  if (Global.getInitializer()->isNullValue()) {
    Class.Cleared = true;
    return;
  }
  bool &Escapes = Class.Escapes;
  Class.visit(Offset, Size, [&](int64_t Distance, Field &F) {
    if (Distance + F.Size <= Size)
      F.Contents.Initial.emplace_back(&Global, Distance);
    Escapes |= F.Contents.Initial.size() > MaxTableEntries;
    return !Escapes;
  });
}

PrivateMemory StorageFinder::run() {
  for (Function &F : M) {
    bool IsOff = modeOf(F) == Mode::Off;
    for (Instruction &I : instructions(F))
      for (Use &U : I.operands())
        if (U->getType()->isPointerTy() && (IsOff || !isUnderstood(U)))
          place(U).Group.Escapes = true;
  }

  // A distance from another class, or from null, would lead into this one.
  for (auto [Difference, To, From] : Distances)
    if (&place(To).Group != &place(From).Group ||
        (place(To).Group.MayBeNull && !isOnlyASize(Difference)))
      place(To).Group.Escapes = place(From).Group.Escapes = true;

  SmallVector<MemTransferInst *> Boundaries;
  for (MemIntrinsic *Block : Blocks)
    if (auto *Copy = dyn_cast<MemTransferInst>(Block)) {
      if (place(Copy->getRawDest()).Group.Escapes ||
          place(Copy->getRawSource()).Group.Escapes)
        Boundaries.push_back(Copy);
      else
        unify(Copy->getRawDest(), Copy->getRawSource());
    }

  for (Instruction *Access : Accesses)
    addAccess(*Access);
  for (Memory &Class : Classes)
    for (auto &Entry : Class.Fields) {
      Field &F = Entry.second;
      Class.visit(Entry.first + 1, F.Size - 1, [&](int64_t, Field &Inside) {
        F.Valid = Inside.Valid = false;
        return true;
      });
    }
  for (MemIntrinsic *Block : Blocks) {
    cut(Block->getRawDest(), lengthOf(*Block));
    if (auto *Copy = dyn_cast<MemTransferInst>(Block))
      cut(Copy->getRawSource(), lengthOf(*Block));
  }

  PrivateMemory Result;
  for (MemTransferInst *Copy : Boundaries)
    addBoundary(*Copy, Result);
  auto ForEachField = [&](Value *Pointer, int64_t Size, auto Action) {
    auto [Class, Offset] = place(Pointer);
    Class.visit(Offset, Class.Stride ? std::min(Size, Class.Stride) : Size,
                [&](int64_t, Field &F) { return Action(F), true; });
  };
  for (MemTransferInst *Copy : Boundaries) {
    ForEachField(Copy->getRawDest(), lengthOf(*Copy),
                 [](Field &F) { F.Valid = false; });
    ForEachField(Copy->getRawSource(), lengthOf(*Copy),
                 [](Field &F) { F.Contents.Exposed = true; });
  }
  for (MemIntrinsic *Block : Blocks)
    if (isa<MemSetInst>(Block))
      ForEachField(Block->getRawDest(), lengthOf(*Block),
                   [](Field &F) { F.Contents.Cleared = true; });
  for (GlobalVariable &Global : M.globals())
    addInitialiser(Global);

  for (Memory &Class : Classes)
    for (Field &F : make_second_range(Class.Fields))
      if (F.Valid && !Class.Escapes && !F.Contents.Loads.empty()) {
        F.Contents.Cleared |= Class.Cleared;
        F.Contents.Local = Class.Local;
        Result.Slots.push_back(std::move(F.Contents));
      }
  return Result;
}

PrivateMemory findPrivateMemory(Module &M) { return StorageFinder(M).run(); }

} // namespace modfold
