#include "modfold/Analysis/Frequencies.h"
#include "modfold/IR/Functions.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace modfold {

double Frequencies::of(BasicBlock &Block) {
  Function &F = *Block.getParent();
  const BlockFrequencyInfo &Info = FAM.getResult<BlockFrequencyAnalysis>(F);
  return runsOf(F) * double(Info.getBlockFreq(&Block).getFrequency()) /
         double(Info.getEntryFreq().getFrequency());
}

double Frequencies::runsOf(Function &F) {
  // A recursive call sees this first guess.
  auto [It, IsNew] = Calls.try_emplace(&F, 1);
  if (!IsNew)
    return It->second;
  double Total = F.hasLocalLinkage() ? 0 : 1;
  for (CallBase *Call : callsOf(F))
    Total += of(*Call->getParent());
  return Calls[&F] = Total > 0 ? Total : 1;
}

} // namespace modfold
