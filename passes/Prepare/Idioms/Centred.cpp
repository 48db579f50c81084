// Lets a loop work on residues although its result is centred on zero. After
// the loop, a result in [-h, m - h) becomes  (r + h) % m - h.

#include "modfold/Analysis/Reduction.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace modfold {

/// The modulus, if \p I is a remainder by a constant less a number, and may be
/// negative.
static std::optional<BigInt> modulusAround(Instruction &I, const Ranges &R) {
  Value *V = &I;
  while (std::optional<Polynomial> Sum = R.definition(V)) {
    Sum->Constant = 0;
    if (!Sum->copied())
      return std::nullopt;
    V = Sum->copied();
  }
  Interval Range = R.of(&I);
  std::optional<BigInt> M =
      modulusOf(V) ? constantValue(modulusOf(V)) : std::nullopt;
  return M && Range.Min.isNegative() && Range.Max - Range.Min < *M &&
                 Interval::signedBits(widthOf(&I)).contains(Range)
             ? M
             : std::nullopt;
}

static void recentre(Instruction &I, const Loop &L, const BigInt &M,
                     const BigInt &Below) {
  // A switch may have several edges to one block, and they must agree.
  DenseMap<Instruction *, Value *> Results;
  for (Use *U : to_vector(make_pointer_range(I.uses()))) {
    Instruction *At = pointOfUse(*U);
    if (L.contains(At) || At->isEHPad())
      continue;
    IRBuilder<> B(At);
    Value *&Result = Results[At];
    if (!Result) {
      Type *Ty = B.getIntNTy(std::max({widthOf(&I), M.bits(), NarrowBits}) + 1);
      Value *Raised = B.CreateAdd(B.CreateSExt(&I, Ty), constantOf(Ty, Below));
      Result = B.CreateSub(
          B.CreateTrunc(B.CreateURem(Raised, constantOf(Ty, M)), I.getType()),
          constantOf(I.getType(), Below));
    }
    U->set(Result);
  }
}

void recentreResults(Function &F, const Ranges &R, const LoopInfo &Loops) {
  SmallVector<std::pair<Instruction *, BigInt>, 0> Centred;
  for (Instruction &I : instructions(F))
    if (R.order(&I) && Loops.getLoopFor(I.getParent()))
      if (std::optional<BigInt> Modulus = modulusAround(I, R))
        Centred.emplace_back(&I, *Modulus);
  for (const auto &[I, Modulus] : Centred)
    recentre(*I, *Loops.getLoopFor(I->getParent()), Modulus, -R.of(I).Min);
}

} // namespace modfold
