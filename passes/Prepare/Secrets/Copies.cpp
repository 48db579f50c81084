#include "modfold/Analysis/Secrecy.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Specialiser.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Secrets/Repairs.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace modfold {
namespace {

/// The contexts of a function that need the same repairs, in their callees too.
struct Class {
  const Context *Sample;
  bool HoldsSecret = false, IsCalled = false;
  Function *Own = nullptr;
};

} // namespace

/// A secret overrules a promise to have none.
static bool makeConstantTime(Function &F) {
  if (modeOf(F) != Mode::VariableTime)
    return false;
  setMode(F, Mode::ConstantTime);
  for (Instruction &I : instructions(F))
    I.setMetadata(PublicMark, nullptr);
  return true;
}

static void redirect(Function &Body, const Context &Sample,
                     function_ref<Function *(const Context *)> CopyOf,
                     bool &Changed) {
  for (auto [Old, New] : zip_equal(instructions(*Sample.F), instructions(Body)))
    if (const Context *Callee =
            Sample.Callees.lookup(dyn_cast<CallBase>(&Old))) {
      Changed |= cast<CallBase>(New).getCalledFunction() != CopyOf(Callee);
      cast<CallBase>(New).setCalledFunction(CopyOf(Callee));
    }
}

bool separateContexts(Module &M, const Secrets &Marks) {
  // Unmarked data needs a repair only where it meets a field.
  bool HasFields = mayHaveFieldValues(M);
  std::map<std::pair<Function *, std::vector<unsigned>>, unsigned> Numbers;
  DenseMap<const Context *, unsigned> ClassOf;
  SmallVector<Class> Classes;
  for (const Context *Each : Marks.contexts()) {
    std::vector<unsigned> Needs;
    for (Instruction &I : instructions(*Each->F)) {
      visitSinks(I, [&](Value *V, Exposure Is) {
        Level Own = Each->Values.lookup(V).Is;
        if (Is == Exposure::Dividend &&
            (isWide(&I) || isa<Constant>(I.getOperand(1))) && !isPublic(I))
          return;
        bool Matters =
            Own == Level::Secret ||
            (HasFields && (Is == Exposure::Branch || Is == Exposure::Address));
        Needs.push_back(Matters ? unsigned(Own) : 0);
        if (Is == Exposure::Divisor)
          Needs.push_back(Matters && Each->Values.lookup(V).IsFramed);
      });
      if (const Context *Callee =
              Each->Callees.lookup(dyn_cast<CallBase>(&I))) {
        Needs.push_back(ClassOf.at(Callee));
        Classes[Needs.back()].IsCalled = true;
      }
    }
    if (modeOf(*Each->F) == Mode::VariableTime)
      Needs.push_back(Each->Holds != nullptr);
    auto [Entry, IsNew] = Numbers.try_emplace({Each->F, Needs}, Classes.size());
    if (IsNew)
      Classes.push_back({Each});
    Classes[Entry->second].HoldsSecret |= Each->Holds != nullptr;
    ClassOf[Each] = Entry->second;
  }

  // The class that has the original. An entry gets a wrapper that wipes, and
  // the linker may replace any function that is not local.
  DenseMap<Function *, unsigned> Keeper;
  for (const Context *Entry : Marks.entries())
    Keeper[Entry->F] = ClassOf.at(Entry);
  Specialiser<size_t> Copies;
  // The copy would call the original, which would then need another copy.
  FunctionSet Recursive;
  calleesFirst(M, /*WithOff=*/true, &Recursive);
  auto MayCopy = [&](Function *F) {
    return canCopy(*F) && !Recursive.contains(F);
  };
  for (auto [Number, Each] : enumerate(Classes)) {
    Function &F = *Each.Sample->F;
    bool IsPrivate = F.hasLocalLinkage() && !F.hasAddressTaken();
    bool Keeps = (IsPrivate || !Each.HoldsSecret) &&
                 Keeper.try_emplace(&F, Number).first->second == Number;
    Each.Own =
        !Keeps && Each.IsCalled && MayCopy(&F) ? Copies.copyFor(F, Number) : &F;
  }
  bool Changed = false;
  auto CopyOf = [&](const Context *Each) {
    return Classes[ClassOf.at(Each)].Own;
  };
  for (const Class &Each : Classes) {
    // The classes of a function that cannot be copied share their callees too.
    if (MayCopy(Each.Sample->F) || Marks.contextsOf(*Each.Own).size() == 1)
      redirect(*Each.Own, *Each.Sample, CopyOf, Changed);
    Changed |= Each.HoldsSecret && makeConstantTime(*Each.Own);
  }
  for (const Context *Entry : Marks.entries()) {
    if (MayCopy(Entry->F))
      redirect(*Entry->F, *Entry, CopyOf, Changed);
    Changed |= Entry->Holds && makeConstantTime(*Entry->F);
  }
  for (const Class &Each : reverse(Classes))
    if (Each.Own != Each.Sample->F && Each.Own->use_empty())
      Each.Own->eraseFromParent();
  return Changed;
}

} // namespace modfold
