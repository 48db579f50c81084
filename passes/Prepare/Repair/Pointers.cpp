#include "modfold/Prepare/Repair/Pointers.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include <numeric>

using namespace llvm;

namespace modfold {

static constexpr int64_t MaxPointers = 16;

static Value *pick(IRBuilderBase &B, Value *Wanted, unsigned Count,
                   function_ref<Value *(unsigned)> Candidate) {
  Value *Chosen = Candidate(0);
  for (unsigned Place : seq(1U, Count)) {
    Value *IsWanted =
        B.CreateICmpEQ(Wanted, ConstantInt::get(Wanted->getType(), Place));
    Chosen = B.CreateSelect(IsWanted, Candidate(Place), Chosen);
  }
  return Chosen;
}

Obstacle spellAsChoice(LoadInst &Load, Objects &Memory) {
  std::optional<Address> Where = Memory.locate(
      Load.getPointerOperand(), 0,
      int64_t(Load.getDataLayout().getTypeStoreSize(Load.getType())));
  if (!Load.isSimple() || !Where || !Where->IsValid ||
      Where->Alignment < Load.getAlign() || Where->Indices.size() != 1 ||
      Where->Indices[0].Count > MaxPointers)
    return "is itself read from memory";
  IRBuilder<> B(&Load);
  Value *Wanted = Where->positions(B).front();
  Load.replaceAllUsesWith(
      pick(B, Wanted, Where->Indices[0].Count, [&](unsigned Place) {
        Value *Entry = Where->at(B, ConstantInt::get(Wanted->getType(), Place));
        Value *Known = isa<Constant>(Entry)
                           ? ConstantFoldLoadFromConstPtr(cast<Constant>(Entry),
                                                          Load.getType(),
                                                          Load.getDataLayout())
                           : nullptr;
        return Known ? Known
                     : B.CreateAlignedLoad(Load.getType(), Entry,
                                           Load.getAlign());
      }));
  Load.eraseFromParent();
  return std::nullopt;
}

static auto sidesOf(Value *Choice) {
  return drop_begin(cast<User>(Choice)->operands(), isa<SelectInst>(Choice));
}

/// Gives each of \p Choices a twin, which chooses between numbers of type \p
/// Ty.
/// \p NumberOf is for the inputs that are none of them.
using Twins = DenseMap<Value *, Instruction *>;
static Twins mirror(ArrayRef<Value *> Choices, Type *Ty,
                    function_ref<Value *(Value *, const Twins &)> NumberOf) {
  Twins Numbers;
  for (Value *Choice : Choices) {
    auto *Old = cast<Instruction>(Choice);
    Numbers[Choice] = IRBuilder<>(Old).Insert(Old->clone());
    Numbers[Choice]->mutateType(Ty);
  }
  DenseMap<Value *, Value *> Known(Numbers.begin(), Numbers.end());
  for (Value *Choice : Choices)
    for (Use &Input : sidesOf(Numbers[Choice])) {
      Value *&Number = Known[Input];
      Input = Number ? Number : Number = NumberOf(Input, Numbers);
    }
  return Numbers;
}

/// The number of the object goes round the loop in place of its address.
Obstacle spellAsChoice(PHINode &Phi, bool Trusts, Objects &Memory) {
  SmallSetVector<Value *, 8> Choices;
  SmallSetVector<std::pair<Value *, int64_t>, 4> Places;
  auto PlaceOf = [&](Value *Pointer) {
    int64_t Offset;
    Value *Base =
        GetPointerBaseWithConstantOffset(Pointer, Offset, Phi.getDataLayout());
    return std::pair(Base, Offset);
  };
  Choices.insert(&Phi);
  for (unsigned Next = 0; Next < Choices.size(); ++Next)
    for (Value *Input : sidesOf(Choices[Next])) {
      Value *Base = PlaceOf(Input).first;
      auto *Slot = dyn_cast<AllocaInst>(Base);
      if (isa<PHINode, SelectInst>(Input))
        Choices.insert(Input);
      else if (Base->getType() == Phi.getType() &&
               (Slot ? Slot->isStaticAlloca()
                     : isa<Argument, GlobalVariable>(Base)))
        Places.insert(PlaceOf(Input));
      else
        return "comes from a pointer that a loop moves or that is read from "
               "memory";
    }
  if (Places.empty() || Places.size() > MaxPointers ||
      Phi.getParent()->getFirstInsertionPt() == Phi.getParent()->end())
    return "comes from a pointer that has too many targets";
  auto Room = [&](std::pair<Value *, int64_t> Place) -> std::optional<int64_t> {
    Extent Object = Memory.extentOf(Place.first);
    return Object.IsValid && Object.IsWhole
               ? std::optional(Object.End - Place.second)
               : std::nullopt;
  };
  if (Trusts && !all_of(Places, [&](auto Place) {
        return Room(Place) && (Place.first == Places[0].first ||
                               Room(Place) == Room(Places[0]));
      }))
    return "may point to objects of different sizes";

  IRBuilder<> B(&Phi);
  Twins Numbers = mirror(
      Choices.getArrayRef(), B.getInt32Ty(), [&](Value *Input, const Twins &) {
        return B.getInt32(find(Places, PlaceOf(Input)) - Places.begin());
      });
  B.SetInsertPoint(Phi.getParent()->getFirstInsertionPt());
  Phi.replaceAllUsesWith(
      pick(B, Numbers[&Phi], Places.size(), [&](unsigned Place) {
        auto [Base, Offset] = Places[Place];
        return Offset ? B.CreatePtrAdd(Base, B.getInt64(Offset)) : Base;
      }));
  Phi.eraseFromParent();
  return std::nullopt;
}

namespace {

/// The phis and selects that a pointer comes through. Each points a whole
/// number of strides from Start in Base, or is null.
struct Web {
  SmallSetVector<Value *, 8> Choices;
  Value *Base = nullptr;
  int64_t Start = 0, Stride = 0;
  bool HasNull = false;
  /// Whether it goes in constant steps from one computed start, as a counter
  /// may.
  bool IsEven = true;
};

} // namespace

static std::optional<Web> webOf(Instruction &Choice) {
  Web Found;
  SmallPtrSet<Value *, 2> Starts;
  Found.Choices.insert(&Choice);
  for (unsigned Next = 0; Next < Found.Choices.size(); ++Next)
    for (Value *Input : sidesOf(Found.Choices[Next])) {
      Value *Root = Input;
      if (isa<ConstantPointerNull, UndefValue>(Root)) {
        Found.HasNull = true;
        continue;
      }
      auto Steps = stepsTo(Root, Choice.getDataLayout());
      if (!Steps)
        return std::nullopt;
      int64_t Bytes = 0;
      for (const PathStep &Each : *Steps) {
        Bytes += Each.Bytes;
        Found.Stride = std::gcd(Found.Stride, Each.Stride);
      }
      if (isa<PHINode, SelectInst>(Root)) {
        Found.Choices.insert(Root);
        Found.IsEven &= Steps->size() == 1;
      } else if (!Found.Base || Found.Base == Root) {
        if (!std::exchange(Found.Base, Root))
          Found.Start = Bytes;
        Bytes -= Found.Start;
        Starts.insert(Input);
        Found.IsEven &= Steps->size() > 1;
      } else {
        return std::nullopt;
      }
      Found.Stride = std::gcd(Found.Stride, Bytes);
    }
  Found.IsEven &= Starts.size() == 1 && !Found.HasNull &&
                  none_of(Found.Choices, IsaPred<SelectInst>);
  // The base must be the same in every turn of a loop.
  auto *Made = dyn_cast_or_null<Instruction>(Found.Base);
  if (!Found.Base || !Found.Stride ||
      (Made && (!Made->getParent()->isEntryBlock() || Made->isTerminator())))
    return std::nullopt;
  return Found;
}

Value *spellAsIndex(Value *Pointer, bool MayBeNull, bool Trusts,
                    Objects &Memory) {
  auto Onward = stepsTo(Pointer, cast<Instruction>(Pointer)->getDataLayout());
  auto &Choice = *cast<Instruction>(Pointer);
  std::optional<Web> Found = Onward ? webOf(Choice) : std::nullopt;
  if (!Found || (Found->HasNull && MayBeNull) || (Found->IsEven && !Trusts) ||
      !Choice.getInsertionPointAfterDef())
    return nullptr;
  // One index would hide the steps that go on to another row.
  if (Extent Object = Memory.extentOf(Found->Base);
      !Object.IsWhole || Object.RowElement) {
    Memory.ask(Found->Base, /*NeedsSize=*/true);
    return nullptr;
  }
  // A pointer that goes on in shorter steps may leave the last stride unfilled.
  for (const PathStep &Each : *Onward)
    Found->Stride = std::gcd(Found->Stride, Each.Count ? 0 : Each.Stride);
  const DataLayout &DL = Choice.getDataLayout();
  Type *Ty = DL.getIndexType(Choice.getType());
  IRBuilder<> B(&Choice);
  auto Strides = [&](int64_t Bytes) {
    return ConstantInt::getSigned(Ty, Bytes / Found->Stride);
  };
  Twins Indices = mirror(
      Found->Choices.getArrayRef(), Ty,
      [&](Value *Root, const Twins &Known) -> Value * {
        if (isa<ConstantData>(Root))
          return Strides(0);
        if (auto *I = dyn_cast<Instruction>(Root))
          B.SetInsertPoint(I);
        auto Steps = stepsTo(Root, DL);
        int64_t Bytes = Root == Found->Base ? -Found->Start : 0;
        Value *Index = Root == Found->Base ? static_cast<Value *>(Strides(0))
                                           : Known.at(Root);
        for (const PathStep &Each : *Steps) {
          Bytes += Each.Bytes;
          if (Each.V)
            Index =
                B.CreateAdd(Index, B.CreateMul(B.CreateSExtOrTrunc(Each.V, Ty),
                                               Strides(Each.Stride)));
        }
        return B.CreateAdd(Index, Strides(Bytes));
      });
  B.SetInsertPoint(*Choice.getInsertionPointAfterDef());
  return B.CreateGEP(
      ArrayType::get(B.getInt8Ty(), Found->Stride),
      B.CreatePtrAdd(Found->Base, ConstantInt::getSigned(Ty, Found->Start)),
      Indices[&Choice]);
}

} // namespace modfold
