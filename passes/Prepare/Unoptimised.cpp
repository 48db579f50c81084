// At -O0 every variable is in memory, where no repair can follow it.

#include "modfold/Analysis/Secrecy.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Marks.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Pass.h"
#include "modfold/Prepare/Binary/Recognise.h"
#include "modfold/Prepare/Calls/Calls.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Mem2Reg.h"

using namespace llvm;

namespace modfold {

/// A pass manager would skip these passes in such a function.
static void promote(Function &F, FunctionAnalysisManager &FAM) {
  FAM.invalidate(F, PreservedAnalyses::none());
  FAM.invalidate(F, SimplifyCFGPass().run(F, FAM));
  FAM.invalidate(F, PromotePass().run(F, FAM));
  FAM.invalidate(F, EarlyCSEPass().run(F, FAM));
}

static bool canPromote(const Function &F) {
  return F.hasOptNone() && modeOf(F) != Mode::Off && !callsSetjmp(F) &&
         !F.hasFnAttribute(Attribute::Naked);
}

/// Tries it on a copy, since a function without one is left as it is.
static bool hidesBinaryField(Function &F, FunctionAnalysisManager &FAM) {
  if (!mayHaveBinaryFields(F) || !canDuplicate(F))
    return false;
  ValueToValueMapTy Map;
  Function *Trial = CloneFunction(&F, Map);
  promote(*Trial, FAM);
  bool Found = hasBinaryFields(*Trial);
  FAM.clear(*Trial, Trial->getName());
  Trial->eraseFromParent();
  return Found;
}

void promoteVariables(Module &M, ModuleAnalysisManager &AM) {
  FunctionAnalysisManager &FAM = functionAnalyses(M, AM);
  SmallVector<Function *> Candidates(
      make_pointer_range(make_filter_range(functionsOf(M), canPromote)));
  FunctionSet Involved;
  for (Function *F : Candidates)
    if (hasMarks(M) || hidesBinaryField(*F, FAM))
      Involved.insert(F);
  if (Involved.size() < Candidates.size() && mayHaveFieldValues(M)) {
    Secrecy Levels(M);
    for (Function *F : Candidates)
      if (any_of(instructions(*F),
                 [&](Instruction &I) { return Levels.isProtected(&I); }))
        Involved.insert(F);
  }
  // Callers own the memory, and callees may be in an arm.
  addCallers(Involved);
  addCallees(Involved);
  for (Function *F : Candidates)
    if (Involved.contains(F))
      promote(*F, FAM);
}

bool openAccessors(Module &M, FunctionSet Functions,
                   ModuleAnalysisManager &AM) {
  if (none_of(make_pointee_range(Functions), canPromote))
    return false;
  addCallees(Functions);
  FunctionAnalysisManager &FAM = freshAnalyses(M, AM);
  bool Changed = false;
  for (Function *F : calleesFirst(M)) {
    if (!Functions.contains(F) || !canPromote(*F))
      continue;
    bool Opened = false;
    for (CallBase *Call : instructionsOf<CallBase>(*F))
      if (Function *Callee = bodyCalledBy(Call);
          Callee && Callee->isDiscardableIfUnused() && isAccessor(*Callee) &&
          modeOf(*Callee) == modeOf(*F) && !hasWideArithmetic(*Callee))
        Opened |= forceInline(*Call);
    Opened |=
        !SROAPass(SROAOptions::PreserveCFG).run(*F, FAM).areAllPreserved();
    if (Opened)
      promote(*F, FAM);
    Changed |= Opened;
  }
  freshAnalyses(M, AM);
  return Changed;
}

static void restoreVariables(Function &F) {
  DenseMap<DebugVariable, AllocaInst *> Homes;
  SmallVector<DbgVariableRecord *> Records;
  for (Instruction &I : instructions(F))
    for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
      if (Record.isDbgValue())
        Records.push_back(&Record);
  for (DbgVariableRecord *Record : Records) {
    if (!Record->isKillLocation() && !Record->hasArgList() &&
        !Record->getExpression()->getNumElements()) {
      Value *V = Record->getValue();
      AllocaInst *&Home = Homes[DebugVariable(Record)];
      if (!Home) {
        BasicBlock &Entry = F.getEntryBlock();
        Home = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(V->getType());
        DbgVariableRecord *Declaration = DbgVariableRecord::createDVRDeclare(
            Home, Record->getVariable(), Record->getExpression(),
            Record->getDebugLoc());
        Entry.insertDbgRecordAfter(Declaration, Home);
      }
      if (Home->getAllocatedType() == V->getType())
        IRBuilder<>(Record->getMarker()->MarkedInstr).CreateStore(V, Home);
    }
    Record->eraseFromParent();
  }
}

void restoreVariables(Module &M) {
  for (Function &F : make_filter_range(functionsOf(M), canPromote))
    restoreVariables(F);
}

} // namespace modfold
