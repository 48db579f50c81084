// A vector of wide numbers becomes one vector for each of their words. Between
// two kernels, a number stays in the limbs of the first.

#include "modfold/Lower/Loops/VectorWords.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Kernel/BinaryField.h"
#include "modfold/Lower/Words.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace modfold {

const std::optional<LaneProgram> &LanePrograms::of(StringRef Name,
                                                   const Instruction &At) {
  auto [Entry, IsNew] = Chosen.try_emplace(Name);
  std::optional<LaneProgram> &Best = Entry->second;
  auto Offer = [&](const Target *On, const word::Program &Code) {
    unsigned Cost = Code.cost(On->pricing().Each);
    // Limbs are cut from words, and joined again.
    if (Code.LimbBits < Code.WordBits)
      Cost += 2 * (Code.Operands.size() + 1) * Code.Result.size();
    if (On->canRun(Code) && (!Best || Cost < Best->Cost))
      Best = {On, Code, Cost};
  };
  if (!IsNew)
    return Best;
  const KernelSpec &Spec = *kernelNamed(Name);
  unsigned Bits = std::max(Spec.Limit.bits(), Spec.RBits);
  for (const BigInt &Max : Spec.OperandMax)
    Bits = std::max(Bits, Max.bits());
  // Lanes multiply without carries only what fits them whole, or bytes.
  if (Spec.isBinary() && Bits > 16)
    return Best;
  if (Spec.isBinary() && !byteProgram(Spec))
    Bits *= 2;
  for (const Target *On :
       Unit.targetsFor(Spec.isBinary() && byteProgram(Spec) ? 0 : Bits))
    if (const Kernel *K = Library.buildInLanes(Spec, *On, At))
      Offer(On, K->Code);
  return Best;
}

namespace {

unsigned elementBits(const Value *V) {
  return V->getType()->getScalarSizeInBits();
}
bool hasWideElements(const Value *V) {
  return V->getType()->isVectorTy() && elementBits(V) > NarrowBits;
}
unsigned lanesOf(const Value *V) {
  return cast<FixedVectorType>(V->getType())->getNumElements();
}
unsigned wordCount(const Value *V) { return divideCeil(elementBits(V), 64); }

class VectorLowering {
public:
  VectorLowering(LLVMContext &Context, LanePrograms &Programs)
      : B(Context, ConstantFolder(),
          {[this](Instruction *I) { Unused.emplace_back(I); }}),
        Programs(Programs) {}
  void run(ArrayRef<Instruction *> Code);

private:
  Digits digitsOf(Value *V);
  WordValues wordsOf(Value *V) {
    return regroup(B, digitsOf(V), 64, wordCount(V),
                   V->getType()->getWithNewBitWidth(64));
  }
  Digits call(CallInst &Call);
  WordValues load(LoadInst &Load);
  void store(StoreInst &Store);
  WordValues wordByWord(Instruction &I);
  void lower(Instruction &I);

  SmallVector<WeakTrackingVH> Unused;
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> B;
  LanePrograms &Programs;
  DenseMap<Value *, Digits> Held;
  SmallVector<Instruction *> Replaced;
};

} // namespace

Digits VectorLowering::digitsOf(Value *V) {
  if (auto Known = Held.find(V); Known != Held.end())
    return Known->second;
  // What is left is a scalar, a constant or narrow.
  Digits X{{}, 64, elementBits(V)};
  for (unsigned Low = 0; Low < X.Bits; Low += 64)
    X.Parts.push_back(
        X.Bits <= 64 ? V
                     : B.CreateTrunc(Low ? B.CreateLShr(V, Low) : V,
                                     V->getType()->getWithNewBitWidth(64)));
  return X;
}

Digits VectorLowering::call(CallInst &Call) {
  const std::optional<LaneProgram> &Chosen =
      Programs.of(nameInOneLane(&Call), Call);
  assert(Chosen && "a loop is widened only if all its kernels have programs");
  const auto &[On, Code, Cost] = *Chosen;
  Type *Ty = Call.getType()->getWithNewBitWidth(On->wordBits());
  SmallVector<WordValues> Operands;
  for (auto [V, Limbs] : zip_equal(Call.args(), Code.Operands)) {
    Digits X = digitsOf(V);
    X.Bits = std::min<unsigned>(X.Bits, Limbs.size() * Code.LimbBits);
    Operands.push_back(regroup(B, X, Code.LimbBits, Limbs.size(), Ty));
  }
  return {On->emit(B, Code, Operands, lanesOf(&Call)), Code.LimbBits,
          elementBits(&Call)};
}

WordValues VectorLowering::load(LoadInst &Load) {
  unsigned Count = wordCount(&Load), Lanes = lanesOf(&Load);
  Value *Flat =
      B.CreateAlignedLoad(FixedVectorType::get(B.getInt64Ty(), Count * Lanes),
                          Load.getPointerOperand(), Load.getAlign());
  WordValues Words;
  for (unsigned Index : seq(Count))
    Words.push_back(
        B.CreateShuffleVector(Flat, createStrideMask(Index, Count, Lanes)));
  return Words;
}

void VectorLowering::store(StoreInst &Store) {
  Value *V = Store.getValueOperand();
  Value *Flat = concatenateVectors(B, wordsOf(V));
  B.CreateAlignedStore(
      B.CreateShuffleVector(Flat,
                            createInterleaveMask(lanesOf(V), wordCount(V))),
      Store.getPointerOperand(), Store.getAlign());
}

/// For the instructions that treat all the words of a number alike.
WordValues VectorLowering::wordByWord(Instruction &I) {
  SmallVector<WordValues, 3> Operands;
  for (Value *V : I.operands())
    Operands.push_back(elementBits(V) > NarrowBits && !isa<PHINode>(I)
                           ? wordsOf(V)
                           : WordValues(wordCount(&I), V));
  WordValues Words;
  for (unsigned Index : seq(wordCount(&I))) {
    Instruction *Copy = I.clone();
    Copy->mutateType(I.getType()->getWithNewBitWidth(64));
    for (auto [Operand, Parts] : zip_equal(Copy->operands(), Operands))
      Operand =
          isa<PHINode>(I) ? PoisonValue::get(Copy->getType()) : Parts[Index];
    Words.push_back(B.Insert(Copy));
  }
  return Words;
}

void VectorLowering::lower(Instruction &I) {
  B.SetInsertPoint(&I);
  Value *First = I.getNumOperands() ? I.getOperand(0) : &I;
  bool TakesWide = hasWideElements(First);
  Digits X{{}, 64, elementBits(&I)};
  if (isa<CallInst>(I) && !nameInOneLane(&I).empty()) {
    X = call(cast<CallInst>(I));
  } else if (isa<ZExtInst, TruncInst>(I) &&
             (Held.contains(First) || hasWideElements(&I))) {
    X = digitsOf(First);
    // The bits that a truncation drops are often known to be zero.
    if (unsigned Bits = elementBits(&I); Bits < X.Bits) {
      if (!cast<TruncInst>(I).hasNoUnsignedWrap()) {
        X = {wordsOf(First), 64, Bits};
        X.Parts.truncate(wordCount(&I));
        X.Parts.back() = B.CreateAnd(X.Parts.back(), UINT64_MAX >> -Bits % 64);
      }
      X.Bits = Bits;
    }
  } else if (isa<StoreInst>(I) && TakesWide) {
    store(cast<StoreInst>(I));
  } else if (isa<ExtractElementInst>(I) && TakesWide) {
    Value *Whole = Constant::getNullValue(I.getType());
    for (auto [Index, Word] : enumerate(wordByWord(I)))
      Whole = B.CreateOr(
          B.CreateShl(B.CreateZExt(Word, I.getType()), 64 * Index), Whole);
    I.replaceAllUsesWith(Whole);
  } else if (hasWideElements(&I)) {
    X.Parts = isa<LoadInst>(I) ? load(cast<LoadInst>(I)) : wordByWord(I);
  } else {
    return;
  }
  Replaced.push_back(&I);
  if (!I.getType()->isVectorTy())
    return;
  // A narrow value's other users take it in its own type.
  if (!hasWideElements(&I)) {
    Value *Plain = regroup(B, X, 64, 1, I.getType()).front();
    I.replaceUsesWithIf(Plain, [](Use &U) {
      return !isa<ZExtInst, TruncInst>(U.getUser()) &&
             nameInOneLane(U.getUser()).empty();
    });
  }
  Held[&I] = std::move(X);
}

void VectorLowering::run(ArrayRef<Instruction *> Code) {
  Unused.append(Code.begin(), Code.end());
  for (Instruction *I : Code)
    lower(*I);
  for (Instruction *I : Replaced)
    if (auto *Phi = dyn_cast<PHINode>(I))
      for (auto [From, Input] : zip(Phi->blocks(), Phi->incoming_values())) {
        B.SetInsertPoint(From->getTerminator());
        for (auto [Part, Word] : zip_equal(digitsOf(Phi).Parts, wordsOf(Input)))
          cast<PHINode>(Part)->setIncomingValueForBlock(From, Word);
      }
  for (Instruction *I : Replaced)
    I->dropAllReferences();
  for (Instruction *I : Replaced)
    I->eraseFromParent();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}

void lowerVectors(ArrayRef<Instruction *> Code, LanePrograms &Programs) {
  VectorLowering(Code.front()->getContext(), Programs).run(Code);
}

} // namespace modfold
