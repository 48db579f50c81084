#include "modfold/Lower/RunTime/Arrays.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Processor.h"
#include "modfold/Lower/Sink.h"
#include "modfold/Target/Targets.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace modfold::loops {

/// Arrays have no spare bits, whatever the target's kernels have.
static const Target &inFullRadix(const Function &F) {
  const Target &T = Target::of(F);
  return T.limbBits() < T.wordBits() ? portableTarget(T.wordBits()) : T;
}

ArrayBuilder::ArrayBuilder(IRBuilderBase &B, KernelLibrary &Library)
    : WordBuilder(B, inFullRadix(*B.GetInsertBlock()->getParent()),
                  &Library.helpers()),
      Library(Library) {}

Function *ArrayBuilder::helper(Function &Caller, const Twine &Name,
                               FunctionType *Type, KernelLibrary &Library,
                               Definition Define, StringRef Variant) {
  auto Fill = [&](Function &F) {
    IRBuilder<> B(ReturnInst::Create(
        F.getContext(), BasicBlock::Create(F.getContext(), "", &F)));
    ArrayBuilder W(B, Library);
    Define(W, WordValues(make_pointer_range(F.args())));
    for_each(F, sinkLoads);
    // The vectorisers hurt carry chains, but tiles move to and from assembly
    // faster in vectors. Any earlier, this would forbid IFMA too.
    if (!hasFeature(F, "adx"))
      F.addFnAttr(Attribute::NoImplicitFloat);
    // A longer vector waits for more of the words that were just stored.
    else if (!mayUseIFMA(F))
      F.addFnAttr("prefer-vector-width", "128");
  };
  return Library.helpers().get(Caller, Name, Type, Fill, Variant);
}

void ArrayBuilder::call(const Twine &Name, List Arguments, Definition Define) {
  B.CreateCall(helper(*B.GetInsertBlock()->getParent(), Name,
                      typeFor(Arguments), Library, Define),
               Arguments);
}

Value *ArrayBuilder::divideCount(Value *Count, unsigned By) {
  // Exact while (Count + By) * By is below 2^Scale. The product fits 32 bits
  // for any count of words, and for a count of bits divided into limbs.
  constexpr unsigned Scale = 21;
  return B.CreateLShr(B.CreateMul(B.CreateAdd(Count, number(By - 1)),
                                  number(divideCeil(1U << Scale, By))),
                      Scale);
}

Value *ArrayBuilder::at(Value *Array, Value *Index, unsigned Stride) {
  return B.CreateGEP(ArrayType::get(Word, Stride), Array, Index);
}

void ArrayBuilder::clear(Value *Array, Value *Begin, Value *End,
                         unsigned Stride) {
  loop(Begin, End, [&](Value *I) {
    store(at(Array, I, Stride), WordValues(Stride, Zero));
  });
}

WordValues ArrayBuilder::sum(unsigned Count, ArrayRef<Term> Terms,
                             ArrayRef<WordValues> Operands, Value *Carry) {
  SmallVector<WordValues> All(Operands);
  SmallVector<BigInt> Max;
  for (const WordValues &X : Operands)
    Max.push_back(BigInt::ones(X.size() * Bits));
  if (Carry) {
    All.push_back({Carry});
    Max.push_back(1);
  }
  Function &F = *B.GetInsertBlock()->getParent();
  const KernelSpec &Spec =
      *kernelNamed(KernelSpec::plain(Count * Bits, Max, Terms).str());
  const Kernel &K = Library.build(Spec, T, F);
  Library.warnOfFlaws(K, *B.GetInsertPoint());
  if (!K.Flaw)
    return resize(K.emit(B, T, All), Count * Bits);

  WordValues Total(Count, Zero);
  for (const Term &Part : Terms) {
    WordValues Product =
        resize(number(Part.Coefficient.abs().lowWord()), Count * Bits);
    for (unsigned Factor : Part.Factors)
      Product = multiply(Product, All[Factor]);
    Total = Part.Coefficient.isNegative() ? subtract(Total, Product)
                                          : add(Total, Product);
    Total.truncate(Count);
  }
  return Total;
}

WordValues ArrayBuilder::product(unsigned Count, List X, List Y,
                                 ArrayRef<WordValues> Addends) {
  SmallVector<WordValues> Operands = {WordValues(X), WordValues(Y)};
  SmallVector<Term> Terms = {{1, {0, 1}}};
  for (const WordValues &Addend : Addends) {
    Terms.push_back({1, {unsigned(Operands.size())}});
    Operands.push_back(Addend);
  }
  return sum(Count, Terms, Operands);
}

WordValues ArrayBuilder::chain(List X, int Sign, List Y, Value *&Carry) {
  WordValues Sum = sum(X.size() + 1, {{1, {0}}, {Sign, {1}}, {Sign, {2}}},
                       {WordValues(X), WordValues(Y)}, Carry);
  Carry = B.CreateAnd(Sum.pop_back_val(), 1);
  return Sum;
}

WordValues ArrayBuilder::loop(Value *Begin, Value *End, WordValues State,
                              function_ref<void(Value *, WordValues &)> Body) {
  if (Begin == End)
    return State;
  if (isa<Constant>(Begin) && End == B.CreateAdd(Begin, number(1))) {
    Body(Begin, State);
    return State;
  }
  return WordValues(ArrayRef(emitLoop(B, Begin, End, LoopState(List(State)),
                                      [&](Value *Index, const LoopState &Now) {
                                        WordValues Next{List(Now)};
                                        Body(Index, Next);
                                        return LoopState(List(Next));
                                      })));
}

void ArrayBuilder::loop(Value *Begin, Value *End,
                        function_ref<void(Value *)> Body) {
  loop(Begin, End, {}, [&](Value *Index, WordValues &) { Body(Index); });
}

void ArrayBuilder::branch(Value *Condition, function_ref<void()> Then,
                          function_ref<void()> Else) {
  Instruction *After = &*B.GetInsertPoint(), *Ends[2];
  SplitBlockAndInsertIfThenElse(
      Condition, After, &Ends[0], &Ends[1],
      MDBuilder(B.getContext()).createBranchWeights(15, 1));
  for (auto [End, Arm] : zip_equal(Ends, std::array{Then, Else})) {
    B.SetInsertPoint(End);
    Arm();
  }
  B.SetInsertPoint(After);
}

} // namespace modfold::loops
