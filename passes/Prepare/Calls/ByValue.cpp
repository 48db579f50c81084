// The back end copies a byval argument in vectors, and those loads stall on the
// words that were just stored. A private function can read the original.

#include "modfold/Analysis/Storage.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace modfold {

/// Whether \p Parameter is a wide integer that is read before any write.
static bool isReadAtOnce(Argument &Parameter) {
  if (!Parameter.hasByValAttr() || !Parameter.hasOneUse())
    return false;
  auto *Load = dyn_cast<LoadInst>(Parameter.user_back());
  return Load && Load->isSimple() && isWide(Load) &&
         Load->getParent()->isEntryBlock() &&
         std::none_of(Load->getParent()->begin(), Load->getIterator(),
                      [](Instruction &I) {
                        return I.mayWriteToMemory() &&
                               !I.isLifetimeStartOrEnd();
                      });
}

void passByReference(Function &F) {
  if (!isPrivate(F) || F.hasOptNone() || none_of(F.args(), isReadAtOnce))
    return;
  for (Argument &Parameter : F.args()) {
    // The original may now be what another parameter points to.
    AttributeMask Dropped;
    Dropped.addAttribute(Attribute::NoAlias)
        .addAttribute(Attribute::Initializes);
    if (isReadAtOnce(Parameter)) {
      Dropped.addAttribute(Attribute::ByVal);
      cast<LoadInst>(Parameter.user_back())->dropUnknownNonDebugMetadata();
    }
    Parameter.removeAttrs(Dropped);
    for (User *Call : F.users())
      cast<CallBase>(Call)->removeParamAttrs(Parameter.getArgNo(), Dropped);
  }
  for (CallInst *Call : only<CallInst>(F.users()))
    Call->setTailCall(false);
}

} // namespace modfold
