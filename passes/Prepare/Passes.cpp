#include "modfold/Prepare/Passes.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/Prepare/Annotations.h"
#include "modfold/Prepare/Binary/Recognise.h"
#include "modfold/Prepare/Calls/Calls.h"
#include "modfold/Prepare/Capture.h"
#include "modfold/Prepare/Masks.h"
#include "modfold/Prepare/Nests/Nests.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Prepare/Repair/Choices.h"
#include "modfold/Prepare/Versions/Versions.h"

using namespace llvm;

namespace modfold {

bool survey(Module &M, ModuleAnalysisManager &AM) {
  assignModes(M, lasting<Diagnostics>(M, AM));
  promoteVariables(M, AM);
  for (Function &F : functionsOf(M))
    explainNearMisses(F, lasting<Diagnostics>(M, AM));
  return hasFieldArithmetic(M);
}

void captureFields(Module &M, ModuleAnalysisManager &AM) {
  Diagnostics &Report = lasting<Diagnostics>(M, AM);
  dropAnnotations(M);
  bypassAliases(M);
  leaveUnsupportedTargets(M, Report);
  joinPairs(M);
  // A binary field shows only once its loop has no nested choices.
  for (Function &F : functionsOf(M))
    if (hasWideArithmetic(F))
      flattenShortChoices(F);
  recogniseBinaryFields(M, Report);
  repair(M, Stage::Source, AM);
  separateModes(M);
  inheritFeatures(M);
  requestInlining(M);
  for_each(functionsOf(M), capture);
  restoreVariables(M);
  freshAnalyses(M, AM);
}

PreservedAnalyses CapturePass::run(Module &M, ModuleAnalysisManager &AM) {
  if (survey(M, AM))
    captureFields(M, AM);
  hideMasks(M);
  return PreservedAnalyses::none();
}

void releaseFields(Module &M, ModuleAnalysisManager &AM, bool IsBeforeLink) {
  Diagnostics &Report = lasting<Diagnostics>(M, AM);
  release(M);
  // Inlining may have shown a polynomial or a length to be constant.
  recogniseBinaryFields(M, Report);
  repair(M, Stage::Inlined, AM);
  sealMasks(M, IsBeforeLink);
  freshAnalyses(M, AM);
}

PreservedAnalyses PreparePass::run(Module &M, ModuleAnalysisManager &AM) {
  Diagnostics &Report = lasting<Diagnostics>(M, AM);
  releaseFields(M, AM);
  flattenTowers(M, freshAnalyses(M, AM));
  specializeCalls(M, freshAnalyses(M, AM));
  openLoops(M, freshAnalyses(M, AM));
  FunctionAnalysisManager &FAM = freshAnalyses(M, AM);
  for (Function &F : functionsOf(M)) {
    passByReference(F);
    combineByteAccesses(F, FAM);
  }
  prepare(M, AM);
  // These two need to know which moduli are constants.
  bool Inlined = inlineModularHelpers(M, freshAnalyses(M, AM), Report);
  if (useRangeChecks(M) || Inlined)
    prepare(M, AM);
  bool Changed = false;
  for (Function &F : functionsOf(M)) {
    Changed |= splitSigns(F);
    FAM.invalidate(F, PreservedAnalyses::none());
    for (auto Reshape : {cutLoopsIntoRuns, versionLoopsOnModuli, unflattenLoops,
                         versionOnElements})
      if (Reshape(F, FAM)) {
        tidyAfterInlining(F, FAM);
        Changed = true;
      }
  }
  if (workOnCopies(M, FAM) || Changed)
    prepare(M, AM);
  return PreservedAnalyses::none();
}

} // namespace modfold
