#include "modfold/Prepare/Passes.h"
#include "modfold/IR/Modes.h"
#include "modfold/Prepare/Annotations.h"
#include "modfold/Prepare/Binary/Recognise.h"
#include "modfold/Prepare/Calls/Features.h"
#include "modfold/Prepare/Calls/Inlining.h"
#include "modfold/Prepare/Calls/Pairs.h"
#include "modfold/Prepare/Capture.h"
#include "modfold/Prepare/Idioms/Bytes.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Prepare/WordModuli.h"

using namespace llvm;

namespace modfold {

bool hasFieldWords(Module &M, Stage Now) {
  return hasWordModuli(M, Now) || hasBinaryFields(M);
}

PreservedAnalyses CapturePass::run(Module &M, ModuleAnalysisManager &AM) {
  Diagnostics &Report = lasting<Diagnostics>(M, AM);
  assignModes(M, Report);
  takeWordModuli(M, Now, Report);
  markWordArithmetic(M);
  joinPairs(M);
  inheritFeatures(M);
  requestInlining(M);
  for (Function &F : functionsOf(M))
    flattenBranches(F, Report);
  recogniseBinaryFields(M, Report);
  isolateOffFunctions(M);
  for_each(functionsOf(M), capture);
  return PreservedAnalyses::none();
}

PreservedAnalyses PreparePass::run(Module &M, ModuleAnalysisManager &AM) {
  Diagnostics &Report = lasting<Diagnostics>(M, AM);
  release(M);
  // Inlining may have shown a polynomial or a length to be constant.
  recogniseBinaryFields(M, Report);
  takeWordModuli(M, Stage::Inlined, Report);
  markWordArithmetic(M);
  flattenTowers(M, freshAnalyses(M, AM));
  specializeCalls(M, freshAnalyses(M, AM));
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
  // These two are for the moduli that are still not constants.
  bool Changed = false;
  for (Function &F : functionsOf(M)) {
    Changed |= splitSigns(F);
    FAM.invalidate(F, PreservedAnalyses::none());
    if (versionLoopsOnModuli(F, FAM)) {
      tidyAfterInlining(F, FAM);
      Changed = true;
    }
  }
  if (Changed)
    prepare(M, AM);
  for (Function &F : functionsOf(M))
    if (modeOf(F) == Mode::ConstantTime)
      reportChoices(F, functionAnalyses(M, AM), Report);
  return PreservedAnalyses::none();
}

} // namespace modfold
