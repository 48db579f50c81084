// A vector of wide numbers becomes one vector for each of their words. Between
// two sums, a number stays in the limbs of the first. If those are loose, it is
// made exact only for the code that needs it so.

#include "modfold/Lower/Lanes/Lanes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Lanes/Loose.h"
#include "modfold/Target/Carryless.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

/// Products are called when a block's would take more instructions than this.
static constexpr unsigned MaxInlined = 600;

static unsigned elementBits(const Value *V) {
  return V->getType()->getScalarSizeInBits();
}
static bool hasWideElements(const Value *V) {
  return V->getType()->isVectorTy() && elementBits(V) > NarrowBits;
}
static unsigned wordCount(const Value *V) {
  return divideCeil(elementBits(V), 64);
}
static bool isLaneSum(const Value *V) { return ringOp(V) && ringOp(V)->Lanes; }

/// Whether \p I treats all the words of a number alike.
static bool isWordByWord(const Instruction &I) {
  return I.isBitwiseLogicOp() ||
         isa<SelectInst, PHINode, FreezeInst, ShuffleVectorInst,
             InsertElementInst, ExtractElementInst>(I) ||
         (match(&I, m_BSwap(m_Value())) && elementBits(&I) % 64 == 0);
}

bool lowersInLanes(const Instruction &I) {
  if (ringOp(&I))
    return isKernel(&I);
  return !(isWide(&I) || any_of(I.operands(), isWide)) || isWordByWord(I) ||
         isa<ZExtInst, SExtInst, TruncInst, LoadInst, StoreInst>(I);
}

namespace {

class LaneLowering {
public:
  explicit LaneLowering(LanePrograms &Programs)
      : B(Programs.F.getContext(), ConstantFolder(),
          {[this](Instruction *I) { Unused.emplace_back(I); }}),
        Programs(Programs) {}
  void run(ArrayRef<Instruction *> Code);

private:
  Digits digitsOf(Value *V);
  WordValues wordsOf(Value *V) {
    return regroup(B, digitsOf(V), 64, wordCount(V),
                   V->getType()->getWithNewBitWidth(64));
  }
  Digits emit(const LaneProgram &Chosen, ArrayRef<Digits> Operands,
              Instruction &Like);
  Digits sum(CallInst &Call);
  WordValues deal(Value *Flat, Instruction &Like);
  Value *loadWords(LoadInst &Load);
  WordValues make(Instruction &I);
  void store(StoreInst &Store);
  WordValues cut(WordValues Words, unsigned Bits);
  WordValues extendSign(SExtInst &I);
  WordValues wordByWord(Instruction &I);
  void lower(Instruction &I);

  void findLoose(ArrayRef<Instruction *> Code);
  LooseLimbs limbsOf(Value *V, LooseField &Field, bool IsTight, unsigned Bits);
  LooseLimbs choose(Instruction &I, LooseField &Field);
  void lowerLoosely(Instruction &I, LooseField &Field);
  Digits settle(CallInst &Sum, LooseField &Field);
  void fillPhis();

  SmallVector<WeakTrackingVH> Unused;
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> B;
  LanePrograms &Programs;
  DenseMap<Value *, Digits> Held;
  SetVector<Instruction *> Replaced;
  /// The phis that have words, and wait for their inputs.
  SmallVector<PHINode *> Unfilled;

  std::map<const lanes::LaneLayout *, LooseField> Fields;
  /// The loose sums, and the casts and choices that follow them, each with the
  /// sum that it comes from.
  MapVector<Value *, std::pair<LooseField *, CallInst *>> Loose;
  DenseMap<Value *, LooseLimbs> Limbs, Tightened;
  DenseMap<BasicBlock *, unsigned> SizeOfProducts;
};

} // namespace

// Exact numbers.

Digits LaneLowering::digitsOf(Value *V) {
  if (!Held.contains(V) && Loose.contains(V)) {
    IRBuilderBase::InsertPointGuard Restore(B);
    lower(*cast<Instruction>(V));
  }
  if (auto Known = Held.find(V); Known != Held.end())
    return Known->second;
  // What is left is a scalar, a constant or narrow.
  if (auto *Extension = dyn_cast<ZExtInst>(V); Extension && isWide(V))
    V = Extension->getOperand(0);
  Digits X{{}, 64, elementBits(V)};
  // LLVM would clear the bits again.
  if (Value *Whole;
      match(V, m_NUWTrunc(m_Value(Whole))) && elementBits(Whole) <= NarrowBits)
    V = Whole;
  for (unsigned Low = 0; Low < X.Bits; Low += 64)
    X.Parts.push_back(
        X.Bits <= 64 ? V
                     : B.CreateTrunc(Low ? B.CreateLShr(V, Low) : V,
                                     V->getType()->getWithNewBitWidth(64)));
  return X;
}

Digits LaneLowering::emit(const LaneProgram &Chosen, ArrayRef<Digits> Operands,
                          Instruction &Like) {
  const word::Program &Code = Chosen.Code;
  Type *Ty = Like.getType()->getWithNewBitWidth(Code.WordBits);
  SmallVector<WordValues> Inputs;
  for (auto [Given, Words] : zip_equal(Operands, Code.Operands)) {
    Digits X = Given;
    X.Bits = std::min<unsigned>(X.Bits, Words.size() * Code.LimbBits);
    Inputs.push_back(regroup(B, X, Code.LimbBits, Words.size(), Ty));
    if (Chosen.LaneBits > Code.WordBits && Words.size() > 1)
      Inputs.back() = inPairs(B, Inputs.back());
  }
  return {Chosen.On->emit(B, Code, Inputs, lanesIn(&Like)), Code.LimbBits,
          elementBits(&Like)};
}

Digits LaneLowering::sum(CallInst &Call) {
  RingOp Shorter = *ringOp(&Call);
  Shorter.Terms = liveTerms(Call);
  const LaneProgram *Chosen =
      Shorter.Terms.empty() ? nullptr : Programs.byRecipe(Shorter, Call);
  Chosen = Chosen ? Chosen : Programs.byRecipe(*ringOp(&Call), Call);
  assert(Chosen && "a loop is widened only if all its sums have programs");
  SmallVector<Digits> Operands(
      map_range(Call.args(), [&](Value *V) { return digitsOf(V); }));
  return emit(*Chosen, Operands, Call);
}

/// Deals out the words of numbers that follow each other in \p Flat.
WordValues LaneLowering::deal(Value *Flat, Instruction &Like) {
  WordValues Words;
  for (unsigned Index : seq(wordCount(&Like)))
    Words.push_back(B.CreateShuffleVector(
        Flat, createStrideMask(Index, wordCount(&Like), lanesIn(&Like))));
  return Words;
}

Value *LaneLowering::loadWords(LoadInst &Load) {
  IRBuilderBase::InsertPointGuard Restore(B);
  B.SetInsertPoint(&Load);
  return B.CreateAlignedLoad(
      FixedVectorType::get(B.getInt64Ty(), wordCount(&Load) * lanesIn(&Load)),
      Load.getPointerOperand(), Load.getAlign());
}

/// The loads that fill the lanes of \p V in turn, or none.
static SmallVector<LoadInst *> scatteredLoads(Value *V) {
  SmallVector<LoadInst *> Loads(lanesIn(V));
  for (unsigned Lane : reverse(seq(lanesIn(V)))) {
    Value *Number;
    if (!match(V,
               m_InsertElt(m_Value(V), m_Value(Number), m_SpecificInt(Lane))) ||
        !isa<LoadInst>(Number) || !cast<LoadInst>(Number)->isSimple() ||
        widthOf(Number) % 64)
      return {};
    Loads[Lane] = cast<LoadInst>(Number);
  }
  return Loads;
}

WordValues LaneLowering::make(Instruction &I) {
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return deal(loadWords(*Load), I);
  if (auto *Extension = dyn_cast<SExtInst>(&I))
    return extendSign(*Extension);
  WordValues Numbers(map_range(
      scatteredLoads(&I), [&](LoadInst *Load) { return loadWords(*Load); }));
  return Numbers.size() < 2 ? wordByWord(I)
                            : deal(concatenateVectors(B, Numbers), I);
}

void LaneLowering::store(StoreInst &Store) {
  Value *V = Store.getValueOperand();
  Value *Flat = concatenateVectors(B, wordsOf(V));
  B.CreateAlignedStore(
      B.CreateShuffleVector(Flat,
                            createInterleaveMask(lanesIn(V), wordCount(V))),
      Store.getPointerOperand(), Store.getAlign());
}

/// The low \p Bits of \p Words.
WordValues LaneLowering::cut(WordValues Words, unsigned Bits) {
  Words.truncate(divideCeil(Bits, 64));
  Words.back() = B.CreateAnd(Words.back(), UINT64_MAX >> -Bits % 64);
  return Words;
}

WordValues LaneLowering::extendSign(SExtInst &I) {
  WordValues Words = wordsOf(I.getOperand(0));
  unsigned Spare = -elementBits(I.getOperand(0)) % 64;
  Words.back() = B.CreateAShr(B.CreateShl(Words.back(), Spare), Spare);
  Words.resize(wordCount(&I), B.CreateAShr(Words.back(), 63));
  return cut(Words, elementBits(&I));
}

WordValues LaneLowering::wordByWord(Instruction &I) {
  if (!isWordByWord(I))
    Programs.Library.Report.error(
        I, Twine("internal error: lanes have no wide ") + I.getOpcodeName());
  WordValues Words;
  if (Value *X; match(&I, m_BSwap(m_Value(X)))) {
    for (Value *Word : reverse(wordsOf(X)))
      Words.push_back(B.CreateUnaryIntrinsic(Intrinsic::bswap, Word));
    return Words;
  }
  SmallVector<WordValues, 3> Operands;
  for (Value *V : I.operands())
    Operands.push_back(elementBits(V) > NarrowBits && !isa<PHINode>(I)
                           ? wordsOf(V)
                           : WordValues(wordCount(&I), V));
  for (unsigned Index : seq(wordCount(&I))) {
    Instruction *Copy = I.clone();
    Copy->mutateType(I.getType()->getWithNewBitWidth(64));
    for (auto [Operand, Parts] : zip_equal(Copy->operands(), Operands))
      Operand =
          isa<PHINode>(I) ? PoisonValue::get(Copy->getType()) : Parts[Index];
    Words.push_back(B.Insert(Copy));
  }
  if (auto *Phi = dyn_cast<PHINode>(&I))
    Unfilled.push_back(Phi);
  return Words;
}

void LaneLowering::lower(Instruction &I) {
  B.SetInsertPoint(&I);
  Value *First = I.getNumOperands() ? I.getOperand(0) : &I;
  bool TakesWide = hasWideElements(First);
  Digits X{{}, 64, elementBits(&I)};
  if (isLaneSum(&I)) {
    auto &Call = cast<CallInst>(I);
    X = Loose.contains(&I) ? settle(Call, *Loose[&I].first) : sum(Call);
  } else if (isa<ZExtInst, TruncInst>(I) && I.getType()->isVectorTy() &&
             (Held.contains(First) || TakesWide || hasWideElements(&I))) {
    X = digitsOf(First);
    // The bits that a truncation drops are often known to be zero.
    if (unsigned Bits = elementBits(&I); Bits < X.Bits) {
      if (!cast<TruncInst>(I).hasNoUnsignedWrap())
        X = {cut(wordsOf(First), Bits), 64, Bits};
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
    X.Parts = make(I);
  } else {
    return;
  }
  Replaced.insert(&I);
  if (!I.getType()->isVectorTy())
    return;
  // A narrow value's other users take it in its own type.
  if (!hasWideElements(&I)) {
    Value *Plain = regroup(B, X, 64, 1, I.getType()).front();
    I.replaceUsesWithIf(Plain, [](Use &U) {
      return !isa<ZExtInst, TruncInst>(U.getUser()) && !isLaneSum(U.getUser());
    });
  }
  Held[&I] = std::move(X);
}

// Loose numbers.

void LaneLowering::findLoose(ArrayRef<Instruction *> Code) {
  for (Instruction *I : Code)
    if (const LaneProgram *Chosen =
            isLaneSum(I) ? Programs.of(*ringOp(I), *I) : nullptr;
        Chosen && Chosen->Loose && hasWideElements(I)) {
      LooseField &Field =
          Fields.try_emplace(Chosen->Loose, B, *Chosen->Loose, Programs.Library)
              .first->second;
      Loose[I] = {&Field, cast<CallInst>(I)};
      B.SetInsertPoint(I);
      SizeOfProducts[I->getParent()] += Field.sizeOf(*cast<CallInst>(I));
      admitVectors(Programs.F, lanesIn(I));
    }
  for (size_t Next = 0; Next < Loose.size(); ++Next) {
    auto [V, From] = Loose.begin()[Next];
    for (User *U : V->users())
      if (isa<PHINode, SelectInst, ShuffleVectorInst, ZExtInst>(U) ||
          (isa<TruncInst>(U) && hasWideElements(U) &&
           cast<TruncInst>(U)->hasNoUnsignedWrap()))
        Loose.insert({U, From});
  }
}

/// \p V has at most \p Bits, unless its limbs are loose.
LooseLimbs LaneLowering::limbsOf(Value *V, LooseField &Field, bool IsTight,
                                 unsigned Bits = UINT_MAX) {
  if (Loose.lookup(V).first != &Field) {
    Digits X = digitsOf(V);
    X.Bits = std::min(X.Bits, Bits);
    WordValues Words = regroup(B, X, 64, divideCeil(X.Bits, 64),
                               V->getType()->getWithNewBitWidth(64));
    // Only sums read loose limbs, and none of them takes a longer number.
    if (unsigned Most = lanes::longestEntry(Field.Layout); X.Bits > Most)
      return Field.enter(cut(Words, Most), Most);
    return Field.enter(Words, X.Bits);
  }
  if (IsTight && !Tightened.contains(V)) {
    IRBuilderBase::InsertPointGuard Restore(B);
    auto &I = *cast<Instruction>(V);
    B.SetInsertPoint(isa<PHINode>(I) ? I.getParent()->getFirstInsertionPt()
                                     : I.getIterator());
    Tightened[V] = Field.tighten(Limbs.at(V));
  }
  return (IsTight ? Tightened : Limbs).at(V);
}

/// A select or a shuffle. A choice between two shuffles is one permute.
LooseLimbs LaneLowering::choose(Instruction &I, LooseField &Field) {
  auto All = to_vector<16>(seq<int>(2 * lanesIn(&I)));
  Picks Wanted{ArrayRef(All).take_back(lanesIn(&I)), nullptr,
               ArrayRef(All).take_front(lanesIn(&I))};
  Value *First, *Second;
  if (!match(&I, m_Shuffle(m_Value(First), m_Value(Second),
                           m_Mask(Wanted.Lanes))) &&
      !match(&I, m_Select(m_Value(Wanted.Condition), m_Value(First),
                          m_Value(Second))))
    llvm_unreachable("nothing else chooses");
  if (auto *Left = dyn_cast<ShuffleVectorInst>(First),
      *Right = dyn_cast<ShuffleVectorInst>(Second);
      Wanted.Condition && lanesIn(Wanted.Condition) == 1 && Left && Right &&
      equal(Left->operands(), Right->operands())) {
    Wanted = {Right->getShuffleMask(), Wanted.Condition,
              Left->getShuffleMask()};
    First = Left->getOperand(0);
    Second = Left->getOperand(1);
  }
  LooseLimbs X = limbsOf(First, Field, /*IsTight=*/false),
             Y = isa<UndefValue>(Second)
                     ? X
                     : limbsOf(Second, Field, /*IsTight=*/false);
  if (Wanted.Condition && lanesIn(Wanted.Condition) > 1)
    for (auto [IfTrue, IfFalse] : zip_equal(X.Parts, Y.Parts))
      IfTrue = B.CreateSelect(Wanted.Condition, IfTrue, IfFalse);
  else
    X.Parts = permute(B, X.Parts, Y.Parts, Wanted);
  return {X.Parts, X.Format.hull(Y.Format)};
}

void LaneLowering::lowerLoosely(Instruction &I, LooseField &Field) {
  B.SetInsertPoint(&I);
  LooseLimbs X;
  if (auto *Phi = dyn_cast<PHINode>(&I)) {
    X.Format = Field.Tight;
    for (Value *Input : Phi->incoming_values())
      if (auto [Own, Sum] = Loose.lookup(Input); Own == &Field)
        X.Format = X.Format.hull(Field.formatAfter(*ringOp(Sum)));
    while (X.Parts.size() < Field.Layout.Limbs)
      X.Parts.push_back(B.CreatePHI(I.getType()->getWithNewBitWidth(64), 2));
  } else if (auto *Sum = dyn_cast<CallInst>(&I)) {
    auto Operand = [&](Value *V, bool IsTight) {
      const Format &Given =
          ringOp(Sum)->Operands[find(Sum->args(), V)->getOperandNo()];
      return limbsOf(V, Field, IsTight, std::max(Given.Max.bits(), 1U));
    };
    X = Field.sum(*Sum, Operand,
                  SizeOfProducts[I.getParent()] > MaxInlined ||
                      Programs.F.hasOptSize());
  } else {
    X = isa<CastInst>(I) ? limbsOf(I.getOperand(0), Field, /*IsTight=*/false)
                         : choose(I, Field);
  }
  Limbs[&I] = std::move(X);
  Replaced.insert(&I);
}

/// The result of a loose sum, within its limit.
Digits LaneLowering::settle(CallInst &Sum, LooseField &Field) {
  RingOp Rest = *ringOp(&Sum);
  LooseLimbs Reached = Limbs.at(&Sum);
  if (Reached.Format.max() > Rest.Result.Max ||
      !lanes::buildExit(Field.Layout, Reached.Format))
    Reached = limbsOf(&Sum, Field, /*IsTight=*/true);
  Digits X = Field.leave(Reached);
  if (Reached.Format.max() <= Rest.Result.Max)
    return X;
  Rest.Terms = {{1, {0}}};
  Rest.Operands = {{Reached.Format.max()}};
  // A lower limit is one that the sum itself never passes.
  Rest.Result.Max = std::max(Rest.Result.Max, Rest.Modulus - 1);
  const LaneProgram *Chosen = Programs.byRecipe(Rest, Sum);
  if (!Chosen)
    Programs.Library.Report.error(Sum, "a sum in lanes cannot meet its limit");
  return Chosen ? emit(*Chosen, X, Sum) : X;
}

void LaneLowering::fillPhis() {
  for (auto [V, From] : Loose)
    if (auto *Phi = dyn_cast<PHINode>(V))
      for (auto [Block, Input] : zip(Phi->blocks(), Phi->incoming_values())) {
        B.SetInsertPoint(Block->getTerminator());
        LooseLimbs X = limbsOf(Input, *From.first, /*IsTight=*/false);
        if (!Limbs.at(Phi).Format.contains(X.Format))
          X = limbsOf(Input, *From.first, /*IsTight=*/true);
        for (auto [Part, Limb] : zip_equal(Limbs.at(Phi).Parts, X.Parts)) {
          cast<PHINode>(Part)->addIncoming(Limb, Block);
          // A switch may come here twice, and must bring the same each time.
          cast<PHINode>(Part)->setIncomingValueForBlock(Block, Limb);
        }
      }
  while (!Unfilled.empty()) {
    PHINode *Phi = Unfilled.pop_back_val();
    for (auto [Block, Input] : zip(Phi->blocks(), Phi->incoming_values())) {
      B.SetInsertPoint(Block->getTerminator());
      for (auto [Part, Word] : zip_equal(digitsOf(Phi).Parts, wordsOf(Input)))
        cast<PHINode>(Part)->setIncomingValueForBlock(Block, Word);
    }
  }
}

void LaneLowering::run(ArrayRef<Instruction *> Code) {
  Unused.append(Code.begin(), Code.end());
  findLoose(Code);
  for (Instruction *I : Code)
    if (LooseField *Field = Loose.lookup(I).first)
      lowerLoosely(*I, *Field);
    else
      lower(*I);
  fillPhis();
  for (Instruction *I : Replaced)
    I->dropAllReferences();
  for (Instruction *I : Replaced)
    I->eraseFromParent();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}

void lowerLanes(ArrayRef<Instruction *> Code, LanePrograms &Programs) {
  LaneLowering(Programs).run(Code);
}

void lowerLanes(Function &F, KernelLibrary &Library) {
  SetVector<Value *> Reached;
  for (Instruction &I : instructions(F))
    if (isLaneSum(&I))
      Reached.insert(&I);
  if (Reached.empty())
    return;
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    if (auto *I = cast<Instruction>(Reached[Next]);
        I->getType()->isVectorTy()) {
      Reached.insert(I->user_begin(), I->user_end());
      for (Value *Operand : I->operands())
        if (isa<Instruction>(Operand) && Operand->getType()->isVectorTy())
          Reached.insert(Operand);
    }
  SmallVector<Instruction *, 0> Code;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *Block)
      if (Reached.contains(&I))
        Code.push_back(&I);
  LanePrograms Programs(F, Library);
  lowerLanes(Code, Programs);
}

} // namespace modfold
