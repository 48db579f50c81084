#include "modfold/Lower/Expand.h"
#include "modfold/Check/Check.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/SpellOut.h"
#include "modfold/IR/Wide.h"
#include "modfold/Kernel/BuildRecipe.h"
#include "modfold/Lower/Kernels.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {
namespace {

constexpr unsigned LimbBits = 64;

/// Gives each value the fewest whole limbs that hold it. A sum wraps freely on
/// the way, because its result is known to fit.
class Expander {
public:
  Expander(CallInst &Call, const Recipe &R)
      : B(&Call), R(R), Values(Call.arg_begin(), Call.arg_end()) {
    Values.resize(R.Ranges.size());
  }

  Value *run(Type *ResultType) {
    for (const Step &S : R.Steps)
      expand(S);
    return get(R.Result, ResultType);
  }

private:
  unsigned bits(unsigned V) const { return R.Ranges[V].Max.bits(); }
  Type *typeFor(unsigned Bits) {
    return B.getIntNTy(alignTo(std::max(Bits, 1U), LimbBits));
  }
  Value *get(unsigned V, Type *Ty) {
    return B.CreateZExtOrTrunc(Values[V], Ty);
  }
  void define(unsigned V, Value *X) {
    Values[V] = B.CreateZExtOrTrunc(X, typeFor(bits(V)));
  }
  void expand(const Step &S);

  IRBuilder<> B;
  const Recipe &R;
  std::vector<Value *> Values;
};

void Expander::expand(const Step &S) {
  switch (S.Op) {
  case Step::Sum:
    return define(S.Out, emitSum(B, S.Terms, Values, typeFor(bits(S.Out))));
  case Step::Montgomery: {
    Type *Ty = typeFor(S.Bits + bits(S.Out) + 1), *LowTy = typeFor(S.Bits);
    BigInt Inverse = *inverseModulo(-S.Constant, BigInt::powerOfTwo(S.Bits));
    Value *Sum = emitSum(B, S.Terms, Values, Ty);
    Value *Low = B.CreateTrunc(Sum, LowTy);
    define(S.Aux, B.CreateMul(Low, constantOf(LowTy, Inverse)));
    Value *Multiple = B.CreateMul(get(S.Aux, Ty), constantOf(Ty, S.Constant));
    return define(S.Out, B.CreateLShr(B.CreateAdd(Sum, Multiple), S.Bits));
  }
  case Step::Split: {
    Type *Ty = typeFor(std::max(bits(S.X), S.Bits + 1));
    Value *X = get(S.X, Ty);
    define(S.Out, B.CreateAnd(X, constantOf(Ty, BigInt::ones(S.Bits))));
    return define(S.Aux, B.CreateLShr(X, S.Bits));
  }
  case Step::Difference: {
    Type *Ty = typeFor(std::max({bits(S.X), bits(S.Y), bits(S.Out)}) + 1);
    Value *X = get(S.X, Ty);
    Value *Signed = B.CreateSub(X, get(S.Y, Ty));
    Value *Mask = B.CreateAShr(Signed, widthOf(Signed) - 1);
    define(S.Aux, B.CreateAnd(Mask, 1));
    Value *Correction =
        B.CreateAnd(Mask, S.Z ? get(*S.Z, Ty) : constantOf(Ty, S.Constant));
    return define(S.Out, B.CreateAdd(Signed, Correction));
  }
  }
}

/// Removes the unused instructions between \p After, if any, and \p Before.
void eraseUnused(Instruction *After, Instruction &Before) {
  for (Instruction *I = Before.getPrevNode(); I != After;) {
    Instruction *Previous = I->getPrevNode();
    if (I->use_empty())
      I->eraseFromParent();
    I = Previous;
  }
}

void expandWith(CallInst &Call, const Recipe &R) {
  Instruction *Previous = Call.getPrevNode();
  Call.replaceAllUsesWith(Expander(Call, R).run(Call.getType()));
  eraseUnused(Previous, Call);
  Call.eraseFromParent();
}

} // namespace

void expandKernels(Module &M, Diagnostics &Report) {
  for (Function &F : make_early_inc_range(M)) {
    const KernelSpec *Spec =
        F.use_empty() ? nullptr : kernelSpec(F.user_back());
    if (!Spec)
      continue;
    if (Spec->isBinary()) {
      while (!F.use_empty())
        spellOut(*cast<CallInst>(F.user_back()));
      continue;
    }
    Recipe R = buildRecipe(*Spec, LimbBits);
    check::Flaw Flaw = check::checkRecipe(*Spec, R);
    while (!F.use_empty()) {
      auto &Call = *cast<CallInst>(F.user_back());
      if (Flaw)
        rejectKernel(Call, *Flaw, Report);
      else
        expandWith(Call, R);
    }
    F.eraseFromParent();
  }
}

} // namespace modfold
