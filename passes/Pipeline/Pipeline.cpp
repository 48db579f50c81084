#include "modfold/Pipeline/Pipeline.h"
#include "modfold/Transforms/Capture.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

void runEarlySteps(Module &M, ModuleAnalysisManager &AM) {
  for (Function &F : M)
    capture(F);
}

void runLateSteps(Module &M, ModuleAnalysisManager &AM) { release(M); }

} // namespace modfold
