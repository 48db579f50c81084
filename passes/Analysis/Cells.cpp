// The memory of the data flow: which pointers meet, and the cells that their
// accesses share.

#include "modfold/Analysis/DataFlow.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Marks.h"
#include "modfold/IR/Wide.h"
#include "llvm/Analysis/AliasAnalysis.h"

using namespace llvm;

namespace modfold {

/// Memory that points to itself and has more accesses than this is a program's
/// whole heap, and no array of residues.
static constexpr unsigned MaxLinkedAccesses = 2000;

bool DataFlow::isPointer(const Value *V) {
  return V->getType()->isPointerTy() && !isa<ConstantData>(V);
}

bool DataFlow::isConstantTable(const Value *V) {
  const auto *Global = dyn_cast<GlobalVariable>(V);
  return Global && Global->isConstant() && Global->hasDefinitiveInitializer();
}

void DataFlow::describe(Value *Pointer, FollowedMemory &Alone) {
  Alone.Escapes = isFromOutside(Pointer) && !isConstantTable(Pointer);
}

void DataFlow::groupArguments(CallBase &Call) {
  Function *Callee = bodyCalledBy(&Call);
  for (auto [Index, Given] : enumerate(Call.args())) {
    if (!isPointer(Given))
      continue;
    if (Callee && Index < Callee->arg_size())
      unify(Callee->getArg(Index), Given);
    else if (!Call.isLifetimeStartOrEnd() && !isWipe(Call) &&
             !describedMemory(&Call))
      place(Given).Group.Escapes = true;
  }
  // Each call of an allocator gives memory of its own.
  if (Callee && isPointer(&Call))
    for (ReturnInst *Return : returnsOf(*Callee))
      if (isPointer(Return->getReturnValue()) &&
          !isNoAliasCall(Return->getReturnValue()))
        unify(&Call, Return->getReturnValue());
}

void DataFlow::groupPointers(Instruction &I) {
  if (auto *Copy = dyn_cast<MemTransferInst>(&I)) {
    unify(Copy->getRawDest(), Copy->getRawSource());
    Copies.push_back(Copy);
    return;
  }
  if (auto *Fill = dyn_cast<MemSetInst>(&I)) {
    place(Fill->getRawDest()).Group.Escapes |= !isa<Constant>(Fill->getValue());
    return;
  }
  if (auto *Call = dyn_cast<CallBase>(&I))
    return groupArguments(*Call);
  if (isa<GEPOperator>(I) && isPointer(&I))
    return unifyWithBase(cast<GEPOperator>(I));
  Value *Address = getLoadStorePointerOperand(&I);
  if (Address && !getLoadStoreType(&I)->isScalableTy())
    Accesses.push_back(&I);
  for (Use &U : I.operands()) {
    if (!isPointer(U) || isa<ICmpInst>(I))
      continue;
    if (isa<PHINode, SelectInst>(I))
      unify(&I, U);
    else if (!Address || &U != &I.getOperandUse(isa<StoreInst>(I)) ||
             I.isVolatile() || getLoadStoreType(&I)->isScalableTy())
      place(U).Group.Escapes = true;
  }
}

/// The pointers in one cell meet, which may make more cells one.
void DataFlow::groupStoredPointers() {
  SmallVector<std::pair<Value *, Value *>> Held;
  for (Instruction *Access : Accesses)
    if (Value *V = isa<LoadInst>(Access) ? Access : Access->getOperand(0);
        isPointer(V))
      Held.emplace_back(getLoadStorePointerOperand(Access), V);
  for (bool Changed = true; std::exchange(Changed, false);) {
    DenseMap<std::pair<FollowedMemory *, int64_t>, Value *> First;
    for (auto [Address, V] : Held) {
      auto [Group, Offset] = place(Address);
      Changed |= unify(
          V, First.try_emplace({&Group, Group.wrap(Offset)}, V).first->second);
    }
  }
  for (Instruction *Access : Accesses)
    ++place(getLoadStorePointerOperand(Access)).Group.Accesses;
  for (auto [Address, V] : Held)
    if (FollowedMemory &Group = place(Address).Group; &Group == &place(V).Group)
      Group.IsTangled = Group.Accesses > MaxLinkedAccesses;
}

/// Returns its node, or zero if that memory is not followed.
unsigned DataFlow::addCell(Value *Pointer, int64_t Distance, Type *Ty,
                           bool IsWide) {
  auto [Group, Offset] = place(Pointer);
  if (Group.IsTangled)
    return 0;
  Cell &Own = Group.Fields[Group.wrap(Offset + Distance)];
  if (!Own.Node) {
    Own.Node = addNode();
    Nodes.back().IsMemory = true;
  }
  if (auto Size = int64_t(DL.getTypeStoreSize(Ty)); Size > Own.Size)
    Own = {Own.Node, Size, Ty};
  Nodes[Own.Node].IsInput |= Group.Escapes && !Ty->isPointerTy();
  Nodes[Own.Node].IsWide |= IsWide;
  return Own.Node;
}

/// Only its aliasing metadata tells what is in a struct that is just copied.
void DataFlow::addWideMembers(MemTransferInst &Copy) {
  MDNode *Members = Copy.getMetadata(LLVMContext::MD_tbaa_struct);
  for (unsigned At = 0; Members && At + 2 < Members->getNumOperands();
       At += 3) {
    auto Number = [&](unsigned Place) {
      return mdconst::extract<ConstantInt>(Members->getOperand(At + Place))
          ->getSExtValue();
    };
    auto *Tag = dyn_cast_or_null<MDNode>(Members->getOperand(At + 2));
    auto *Kind = Tag ? dyn_cast<MDNode>(Tag->getOperand(0)) : nullptr;
    auto *Name = Kind ? dyn_cast<MDString>(Kind->getOperand(0)) : nullptr;
    if (Name && 8 * Number(1) > NarrowBits &&
        (Name->getString().starts_with("_BitInt") ||
         Name->getString() == "__int128"))
      addCell(Copy.getRawDest(), Number(0),
              Type::getIntNTy(Copy.getContext(), 8 * Number(1)),
              /*IsWide=*/true);
  }
}

void DataFlow::addCells() {
  for (Instruction *Access : Accesses)
    CellOf[Access] =
        addCell(getLoadStorePointerOperand(Access), 0, getLoadStoreType(Access),
                isWide(isa<LoadInst>(Access) ? Access : Access->getOperand(0)));
  for (MemTransferInst *Copy : Copies)
    addWideMembers(*Copy);
  for (FollowedMemory &Group : Classes)
    for (const auto &Entry : Group.Fields) {
      const Cell &Own = Entry.second;
      int64_t Reach =
          Group.Stride ? std::min(Own.Size, Group.Stride) : Own.Size;
      Group.visit(Entry.first + 1, Reach - 1, [&](int64_t, Cell &Inside) {
        connect(Own.Node, Inside.Node, Copy);
        connect(Inside.Node, Own.Node, Copy);
        return true;
      });
    }
}

} // namespace modfold
