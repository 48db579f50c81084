#include "modfold/Prepare/Repair/Pointers.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"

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
  DenseMap<Value *, Instruction *> Numbers;
  for (Value *Choice : Choices) {
    B.SetInsertPoint(cast<Instruction>(Choice));
    Numbers[Choice] = B.Insert(cast<Instruction>(Choice)->clone());
    Numbers[Choice]->mutateType(B.getInt32Ty());
  }
  for (Value *Choice : Choices)
    for (Use &Input : sidesOf(Numbers[Choice]))
      Input = Choices.contains(Input)
                  ? static_cast<Value *>(Numbers[Input])
                  : B.getInt32(find(Places, PlaceOf(Input)) - Places.begin());
  B.SetInsertPoint(Phi.getParent()->getFirstInsertionPt());
  Phi.replaceAllUsesWith(
      pick(B, Numbers[&Phi], Places.size(), [&](unsigned Place) {
        auto [Base, Offset] = Places[Place];
        return Offset ? B.CreatePtrAdd(Base, B.getInt64(Offset)) : Base;
      }));
  Phi.eraseFromParent();
  return std::nullopt;
}

} // namespace modfold
