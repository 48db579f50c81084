// VPCLMULQDQ multiplies in each pair of words of a vector. So a long sum of
// binary products is dealt out among the pairs, and their totals are added.

#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Kernels.h"
#include "modfold/Lower/Words.h"
#include "modfold/Math/Binary.h"
#include "modfold/Target/AVX512.h"
#include "modfold/Target/Carryless.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

/// The products that have the shape of the first, and that need not wait for an
/// earlier iteration.
static SmallVector<unsigned> alikeProducts(CallInst &Call) {
  const KernelSpec &Spec = *kernelSpec(&Call);
  SmallVector<unsigned> Alike;
  for (auto [Index, T] : enumerate(Spec.Terms))
    if (T.Factors.size() == 2 && T.Coefficient == Spec.Terms[0].Coefficient &&
        all_of(T.Factors, [&](unsigned Factor) {
          auto *Phi = dyn_cast<PHINode>(Call.getArgOperand(Factor));
          return Spec.OperandMax[Factor] == Spec.Limit &&
                 !(Phi && Phi->getParent() == Call.getParent());
        }))
      Alike.push_back(Index);
  return Alike;
}

/// Loads a number again as a vector, which spares its way through two
/// registers.
static WordValues wordsOf(Value *V, WordBuilder &W) {
  Value *Loaded = V;
  bool IsSwapped = match(V, m_BSwap(m_Value(Loaded)));
  auto *Load = dyn_cast<LoadInst>(Loaded);
  if (!Load || !Load->isSimple() || widthOf(V) != 128)
    return W.split(V);
  IRBuilder<> B(Load);
  Value *Bytes =
      B.CreateAlignedLoad(FixedVectorType::get(B.getInt8Ty(), 16),
                          Load->getPointerOperand(), Load->getAlign());
  if (IsSwapped)
    Bytes = B.CreateVectorReverse(Bytes);
  Value *Pair = B.CreateBitCast(Bytes, FixedVectorType::get(W.Word, 2));
  return {B.CreateExtractElement(Pair, uint64_t(0)),
          B.CreateExtractElement(Pair, 1)};
}

static void pack(CallInst &Call, unsigned Lanes, KernelLibrary &Library) {
  SmallVector<unsigned> Alike = alikeProducts(Call);
  unsigned Rounds = Alike.size() / Lanes, Bits = widthOf(&Call);
  if (Rounds < 2 || Bits <= 64)
    return;
  KernelSpec Rest = *kernelSpec(&Call);
  KernelSpec Each{Strategy::Carryless, BigInt::powerOfTwo(2 * Bits - 1)};
  Each.Limit = Each.Modulus - 1;
  Each.OperandMax.assign(2 * Rounds, Rest.Limit);
  for (unsigned Round : seq(Rounds))
    Each.Terms.push_back({1, {2 * Round, 2 * Round + 1}});
  Function &F = *Call.getFunction();
  const Kernel *K =
      Library.buildInLanes(*kernelNamed(Each.str()), Target::of(F), Call);
  if (!K)
    return;

  IRBuilder<> B(&Call);
  WordBuilder W(B, Target::of(F));
  SmallVector<WordValues> Operands;
  for (unsigned Place : seq(2 * Rounds)) {
    SmallVector<WordValues> Numbers;
    for (unsigned Index : ArrayRef(Alike).slice(Place / 2 * Lanes, Lanes))
      Numbers.push_back(
          wordsOf(Call.getArgOperand(Rest.Terms[Index].Factors[Place % 2]), W));
    Operands.push_back(inPairs(B, Numbers));
  }
  WordValues Total = addLanes(B, W.T.emit(B, K->Code, Operands, Lanes));
  if (Lanes > 2)
    lanes::admitVectors(F, 2 * Lanes);

  SmallVector<Value *> Arguments(Call.args());
  Rest.Terms.push_back({Rest.Terms[0].Coefficient,
                        {unsigned(Arguments.size())},
                        Rest.RBits != 0});
  Rest.OperandMax.push_back(Each.Limit);
  Arguments.push_back(W.join(Total, Each.Limit.bits()));
  for (unsigned Index : reverse(ArrayRef(Alike).take_front(Rounds * Lanes)))
    Rest.Terms.erase(Rest.Terms.begin() + Index);
  Call.replaceAllUsesWith(createKernel(B, Rest, Arguments));
  Call.eraseFromParent();
}

void packBinaryProducts(Function &F, KernelLibrary &Library) {
  if (unsigned Lanes = carrylessLanes(F); Lanes > 1)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (isBinaryKernel(&I))
        pack(cast<CallInst>(I), Lanes, Library);
}

} // namespace modfold
