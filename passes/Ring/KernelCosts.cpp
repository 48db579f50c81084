#include "modfold/Kernel/BuildRecipe.h"
#include "modfold/Ring/Plan.h"
#include "llvm/Support/Debug.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-plan"

namespace modfold {

/// Rounds a bound up a little, so that similar operations share a kernel.
static BigInt roundBound(const BigInt &Max, const BigInt &M) {
  if (Max < M)
    return M - 1;
  // What a fold leaves is just above a power of two, which saves a carry later.
  BigInt Power = BigInt::powerOfTwo(Max.bits() - 1);
  unsigned ExcessBits = alignTo((Max - Power).bits() + 1, 16);
  BigInt Quarters = Max * 4 / M + 1;
  unsigned Dropped = std::max(Quarters.bits(), 4U) - 4;
  Quarters = (Quarters + BigInt::ones(Dropped)) >> Dropped << Dropped;
  return std::min({Power + BigInt::powerOfTwo(ExcessBits),
                   (Quarters * M + 3) / 4 - 1, BigInt::ones(Max.bits())});
}

const KernelCosts::Entry &KernelCosts::lookup(const KernelSpec &Spec,
                                              const Target &T) {
  auto [It, IsNew] = Known[&T].try_emplace(Spec.str());
  if (IsNew) {
    Recipe Steps = buildRecipe(Spec, T.pricing());
    It->second = {Spec, estimateCost(Steps, T.pricing())};
    LLVM_DEBUG(dbgs() << Spec.str() << " costs "
                      << estimateCost(Steps, T.pricing()) << " on " << T.name()
                      << "\n");
    It->second.Spec.Limit =
        Spec.Method == Strategy::Plain || Spec.isRunTime()
            ? Steps.ResultMax
            : std::min(Spec.Limit, roundBound(Steps.ResultMax, Spec.Modulus));
  }
  return It->second;
}

} // namespace modfold
