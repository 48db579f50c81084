#include "modfold/Pipeline/Pipeline.h"
#include "modfold/Support/Diagnostics.h"
#include "modfold/Transforms/Capture.h"
#include "modfold/Transforms/Exponentiation.h"
#include "modfold/Transforms/Pairs.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

void runEarlySteps(Module &M, ModuleAnalysisManager &AM) {
  joinPairs(M);
  for (Function &F : M)
    capture(F);
}

void runLateSteps(Module &M, ModuleAnalysisManager &AM) {
  Diagnostics Report;
  release(M);
  rewriteExponentiations(M, AM, Report);
}

} // namespace modfold
