#include "modfold/Analysis/Channels.h"

#include "modfold/IR/Functions.h"
#include "modfold/IR/Initialisers.h"
#include "modfold/IR/Modes.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

static std::optional<APInt> initialBits(const Slot &S, unsigned Index) {
  auto [Global, Offset] = S.Initial[Index];
  return readInitialiser(*Global, Offset, S.Ty->getBitWidth());
}

BigInt initialValue(const Slot &S, unsigned Index) {
  return BigInt::fromUnsigned(*initialBits(S, Index));
}

Instruction *pointOfUse(const Use &U) {
  if (auto *Phi = dyn_cast<PHINode>(U.getUser()))
    return Phi->getIncomingBlock(U)->getTerminator();
  return cast<Instruction>(U.getUser());
}

bool hasRoom(const Use &U) {
  return pointOfUse(U) != U && !pointOfUse(U)->isEHPad();
}

Function *functionOf(Value *V) {
  if (auto *Parameter = dyn_cast<Argument>(V))
    return Parameter->getParent();
  return isa<Instruction>(V) ? cast<Instruction>(V)->getFunction() : nullptr;
}

Instruction *pointAfter(Value *V) {
  if (auto *Parameter = dyn_cast<Argument>(V))
    return &*Parameter->getParent()->front().getFirstNonPHIOrDbgOrAlloca();
  auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(I)) {
    BasicBlock *Next = Invoke->getNormalDest();
    if (!Next->getSinglePredecessor() || !Next->phis().empty())
      return nullptr;
  }
  std::optional<BasicBlock::iterator> After = I->getInsertionPointAfterDef();
  return After ? &**After : nullptr;
}

void Channels::add(Channel C) {
  // There must be room to convert each input on its way in.
  if (C.Outputs.empty() || !C.leader()->getType()->isIntegerTy() ||
      !all_of(make_pointee_range(C.Inputs), hasRoom))
    return;
  const Channel &Added = All.emplace_back(std::move(C));
  assert(none_of(Added.Inputs, [&](Use *U) { return Fed.contains(U); }) &&
         "a use feeds one channel");
  assert(none_of(Added.Outputs, [&](Value *V) { return Behind.contains(V); }) &&
         "a value comes from one channel");
  for (Use *Input : Added.Inputs)
    Fed[Input] = &Added;
  for (Value *Output : Added.Outputs)
    Behind[Output] = &Added;
}

void Channels::addSignature(Function &F) {
  assert(all_of(F.users(), IsaPred<CallBase>) && "all callers are known");
  for (Argument &Parameter : F.args()) {
    Channel C{{}, {&Parameter}};
    for (User *Call : F.users())
      C.Inputs.push_back(&Call->getOperandUse(Parameter.getArgNo()));
    add(std::move(C));
  }
  Channel Result{{}, SmallVector<Value *, 1>(F.users())};
  for (ReturnInst *Return : returnsOf(F))
    append_range(Result.Inputs, make_pointer_range(Return->operands()));
  add(std::move(Result));
}

Channels::Channels(Module &M) : Memory(findPrivateMemory(M)) {
  for (const Slot &S : Memory.Slots) {
    if (!all_of(seq<unsigned>(S.Initial.size()), [&](unsigned Index) {
          return initialBits(S, Index).has_value();
        }))
      continue;
    Channel C{{}, {S.Loads.begin(), S.Loads.end()}, &S};
    for (StoreInst *Store : S.Stores)
      C.Inputs.push_back(&Store->getOperandUse(0));
    add(std::move(C));
  }
  for (Function &F : functionsOf(M)) {
    if (isPrivate(F))
      addSignature(F);
    for (Instruction &I : instructions(F))
      if (isa<PHINode, SelectInst>(I)) {
        Channel C{{}, {&I}};
        for (Use &Input : drop_begin(I.operands(), isa<SelectInst>(I)))
          C.Inputs.push_back(&Input);
        add(std::move(C));
      }
  }
}

} // namespace modfold
