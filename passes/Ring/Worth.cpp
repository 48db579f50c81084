#include "modfold/Ring/Worth.h"
#include "modfold/Analysis/Frequencies.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Wide.h"

using namespace llvm;

namespace modfold {
namespace {

class Worth : public Preferences {
public:
  Worth(Module &M, ModuleAnalysisManager &AM)
      : Flow(AM.getResult<ChannelAnalysis>(M)),
        R(AM.getResult<RangeAnalysis>(M)), Often(functionAnalyses(M, AM)) {}
  bool allows(Value *V, Value *Modulus) override;
  bool wants(Value *V, Value *Modulus) override;

private:
  const Channels &Flow;
  const Ranges &R;
  Frequencies Often;
};

} // namespace

/// Whether the functions that \p C joins pick the same R for a long modulus.
static bool hasOneRadix(const Channel &C) {
  SmallVector<bool> InLanes;
  for (Value *Output : C.Outputs)
    InLanes.push_back(mayUseIFMA(*functionOf(Output)));
  for (Use *Input : C.Inputs)
    InLanes.push_back(mayUseIFMA(*functionOf(Input->getUser())));
  return all_equal(InLanes);
}

bool Worth::allows(Value *V, Value *Modulus) {
  if (ringOp(V))
    return true;
  unsigned Bits = residueBits(Modulus);
  Interval Range = R.of(V);
  // Counters and other small numbers are cheaper as they are.
  if ((Range.Max - std::min<BigInt>(Range.Min, 0)).bits() <
      std::min(Bits, NarrowBits + 1))
    return false;
  const Channel *C = Flow.behind(V);
  // A polynomial has no better form in which to rest.
  if (scalarsOf(Modulus).IsBinary)
    return !C || C->isRegister();
  if (C && Bits > MaxUnrolledBits)
    return hasOneRadix(*C);
  // LLVM does well with words, except where they are a field's.
  return C || isWide(V) || R.definition(V)->copied() ||
         (isWordArithmetic(*functionOf(V)) && Bits <= NarrowBits);
}

bool Worth::wants(Value *V, Value *Modulus) {
  // An exclusive or lets two products, or one and its accumulator, share a
  // reduction.
  if (auto *Sum = dyn_cast<BinaryOperator>(V);
      Sum && Sum->getOpcode() == Instruction::Xor)
    return all_of(Sum->operands(), [&](Value *Part) {
      auto *I = dyn_cast<Instruction>(lowBitsOf(Part).Source);
      return I && I->getParent() == Sum->getParent() &&
             (modulusOf(I) || isa<PHINode>(I) ||
              I->getOpcode() == Instruction::Xor);
    });
  // A cast whose result is wanted only after a loop must not hold the loop up.
  if (auto *Cast = dyn_cast<CastInst>(V))
    return !V->use_empty() && all_of(V->uses(), [&](const Use &U) {
      return 2 * Often.of(*pointOfUse(U)->getParent()) <
             Often.of(*Cast->getParent());
    });
  // Memory that is written far more often than it is read is better made
  // canonical when it is read.
  const Channel *C = Flow.behind(V);
  if (!C || !C->Memory)
    return false;
  double Balance = 0;
  for (StoreInst *Store : C->Memory->Stores)
    Balance += Often.of(*Store->getParent());
  for (LoadInst *Load : C->Memory->Loads)
    Balance -= 2 * Often.of(*Load->getParent());
  return Balance > 0;
}

Reductions findReductions(Module &M, ModuleAnalysisManager &AM, Reach Limit) {
  return {M, AM, Limit, Worth(M, AM)};
}

} // namespace modfold
