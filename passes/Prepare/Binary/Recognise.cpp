// Runs the code on unknown bits. Its counters are known, so a loop unrolls into
// one circuit, and how it was spelt no longer shows.

#include "modfold/Prepare/Binary/Recognise.h"
#include "modfold/Analysis/Polynomial.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Math/Binary.h"
#include "modfold/Prepare/Binary/Fit.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/ConstantFold.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/ValueMap.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include <map>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace modfold::binary;

namespace modfold {

/// Enough for a product and its remainder in a field of 1,088 bits.
static constexpr size_t MaxGates = 1 << 23, MaxIterations = 2304;
static constexpr unsigned MaxBits = 2 * MaxUnrolledBits, MaxRun = 4096;
/// With fewer exclusive ors, the source is as quick as a kernel.
static constexpr unsigned MinSteps = 6;

static bool isGateWork(const Instruction &I) {
  return I.getType()->isIntegerTy() && widthOf(&I) <= MaxBits &&
         all_of(I.operands(),
                [](const Value *V) {
                  return isa<Function>(V) ||
                         (V->getType()->isIntegerTy() && widthOf(V) <= MaxBits);
                }) &&
         (isa<BinaryOperator, CastInst, ICmpInst, SelectInst, FreezeInst,
              PHINode>(I) ||
          match(&I, m_FShl(m_Value(), m_Value(), m_Value())));
}

static bool isXor(const Instruction &I) {
  return I.getOpcode() == Instruction::Xor;
}

namespace {

struct Match {
  Instruction *Result;
  KernelSpec Spec;
  SmallVector<Value *, 2> Inputs;
};

class Interpreter {
public:
  /// Returns false if it cannot follow.
  bool step(Instruction &I);
  bool run(const Loop &L, ArrayRef<Instruction *> Results);
  std::optional<Match> match(Instruction &Result);

private:
  const Bits &bitsOf(Value *V);
  bool enter(BasicBlock &Block, BasicBlock &From);
  bool mayGoOn(const BranchInst &Exit, const Loop &L,
               ArrayRef<Instruction *> Results);
  bool keepsResults(ArrayRef<Instruction *> Results);

  Circuit Gates;
  std::map<Value *, Bits> Values;
  SmallVector<Value *, 2> Inputs;
  unsigned Steps = 0;
  /// When the loop last could have ended: what had to be zero, and its results.
  Bits Zeros;
  std::vector<Bits> Early;
};

} // namespace

const Bits &Interpreter::bitsOf(Value *V) {
  auto [Entry, IsNew] = Values.try_emplace(V);
  if (!IsNew)
    return Entry->second;
  if (auto *Known = dyn_cast<ConstantInt>(V))
    return Entry->second = Circuit::constant(Known->getValue());
  // Two casts of one value are one input.
  auto [Source, Kept] = lowBitsOf(V);
  Bits X;
  if (Source != V && widthOf(Source) <= MaxBits) {
    X = bitsOf(Source);
    X.resize(Kept, False);
  } else {
    auto *I = dyn_cast<Instruction>(V);
    X = Gates.input(I ? activeBits(V, I->getDataLayout()) : widthOf(V));
    Inputs.push_back(V);
  }
  X.resize(widthOf(V), False);
  return Entry->second = X;
}

bool Interpreter::step(Instruction &I) {
  SmallVector<const Bits *, 3> Operands;
  for (Value *V : isa<CallInst>(I) ? cast<CallInst>(I).args() : I.operands())
    Operands.push_back(&bitsOf(V));
  std::optional<Bits> Result;
  // Counters may be multiplied and divided.
  if (std::optional<APInt> X =
          isa<BinaryOperator>(I) && (I.isIntDivRem() || isa<MulOperator>(I))
              ? Circuit::valueOf(*Operands[0])
              : std::nullopt)
    if (std::optional<APInt> Y = Circuit::valueOf(*Operands[1]))
      if (auto *Known =
              dyn_cast_or_null<ConstantInt>(ConstantFoldBinaryInstruction(
                  I.getOpcode(), ConstantInt::get(I.getType(), *X),
                  ConstantInt::get(I.getType(), *Y))))
        Result = Circuit::constant(Known->getValue());
  if (!Result)
    Result = Gates.apply(I, Operands);
  if (!Result || Gates.size() > MaxGates)
    return false;
  Steps += isXor(I) && !Circuit::valueOf(*Result);
  Values[&I] = std::move(*Result);
  return true;
}

bool Interpreter::enter(BasicBlock &Block, BasicBlock &From) {
  SmallVector<Bits> Incoming;
  for (PHINode &Phi : Block.phis())
    Incoming.push_back(bitsOf(Phi.getIncomingValueForBlock(&From)));
  for (auto [Phi, X] : zip(Block.phis(), Incoming))
    Values[&Phi] = std::move(X);
  return all_of(Block, [&](Instruction &I) {
    return isa<PHINode, DbgInfoIntrinsic, BranchInst>(I) || step(I);
  });
}

/// Whether, had the loop ended at its last chance, its results would be these.
bool Interpreter::keepsResults(ArrayRef<Instruction *> Results) {
  for (auto [Before, Result] : zip(Early, Results))
    for (auto [Earlier, Later] : zip_equal(Before, Values[Result]))
      if (!Gates.agreeIfZero(Earlier, Later, Zeros))
        return false;
  return true;
}

/// A loop may end when its multiplier is zero, if going on would change
/// nothing.
bool Interpreter::mayGoOn(const BranchInst &Exit, const Loop &L,
                          ArrayRef<Instruction *> Results) {
  auto *Test = dyn_cast<ICmpInst>(Exit.getCondition());
  if (!Test || !Test->isEquality() || !L.contains(Test) ||
      !PatternMatch::match(Test->getOperand(1), m_Zero()) ||
      L.contains(Exit.getSuccessor(Test->getPredicate() == CmpInst::ICMP_NE)) ||
      !keepsResults(Results))
    return false;
  Bits Left = bitsOf(Test->getOperand(0));
  erase(Left, False);
  if (!Early.empty() &&
      !all_of(Left, [&](Bit X) { return is_contained(Zeros, X); }))
    return false;
  Zeros = std::move(Left);
  Early.clear();
  for (Instruction *Result : Results)
    Early.push_back(Values[Result]);
  return true;
}

bool Interpreter::run(const Loop &L, ArrayRef<Instruction *> Results) {
  BasicBlock *From = L.getLoopPredecessor(), *Block = L.getHeader();
  for (size_t Left = MaxIterations * L.getNumBlocks(); L.contains(Block);
       --Left) {
    if (!Left || !enter(*Block, *From))
      return false;
    auto *Branch = cast<BranchInst>(Block->getTerminator());
    Bit Condition =
        Branch->isConditional() ? bitsOf(Branch->getCondition()).front() : True;
    if (Condition > True) {
      if (!mayGoOn(*Branch, L, Results))
        return false;
      Condition = L.contains(Branch->getSuccessor(0));
    }
    From = std::exchange(Block, Branch->getSuccessor(!Condition));
  }
  return keepsResults(Results);
}

std::optional<Match> Interpreter::match(Instruction &Result) {
  // What its users drop may be left over from the work.
  unsigned Used = 1;
  for (User *U : Result.users())
    if (!Values.count(U))
      Used = std::max(Used, lowBitsOf(U).Source == lowBitsOf(&Result).Source &&
                                    U->getType()->isIntegerTy()
                                ? lowBitsOf(U).Bits
                                : widthOf(&Result));
  Bits Output = Values[&Result];
  Output.resize(std::min(Used, widthOf(&Result)));
  std::optional<KernelSpec> Spec =
      Steps >= MinSteps ? fit(Gates, Output) : std::nullopt;
  // Shifts alone need no kernel.
  if (!Spec ||
      (Spec->Modulus.isPowerOfTwo() && all_of(Spec->Terms, [](const Term &T) {
         return T.Factors.size() == 1 && weight(T.Coefficient) < MinSteps;
       })))
    return std::nullopt;
  return Match{&Result, *Spec, Inputs};
}

/// The values that \p L leaves, if they all match.
static SmallVector<Match, 0> matchLoop(const Loop &L) {
  auto Code = [&](auto Holds) {
    return all_of(L.blocks(),
                  [&](BasicBlock *Block) { return all_of(*Block, Holds); });
  };
  if (!L.getLoopPredecessor() || !L.getExitingBlock() || !L.getExitBlock() ||
      Code(std::not_fn(isXor)) || !Code([](Instruction &I) {
        return isGateWork(I) || isa<BranchInst, DbgInfoIntrinsic>(I);
      }))
    return {};
  SmallVector<Instruction *, 8> Results =
      findDefsUsedOutsideOfLoop(const_cast<Loop *>(&L));
  Interpreter Machine;
  if (Results.empty() || !Machine.run(L, Results))
    return {};
  SmallVector<Match, 0> Matches;
  for (Instruction *Result : Results) {
    std::optional<Match> Found = Machine.match(*Result);
    if (!Found)
      return {};
    Matches.push_back(std::move(*Found));
  }
  return Matches;
}

/// For a loop that was unrolled: all the work in a block that leads to \p Last.
static std::optional<Match> matchRun(Instruction &Last) {
  SetVector<Instruction *> Run;
  Run.insert(&Last);
  for (unsigned Next = 0; Next < Run.size() && Next < MaxRun; ++Next)
    for (Value *V : Run[Next]->operands())
      if (auto *I = dyn_cast<Instruction>(V);
          I && I->getParent() == Last.getParent() && isGateWork(*I) &&
          !isa<PHINode>(I))
        Run.insert(I);
  auto Order = Run.takeVector();
  if (Order.size() > MaxRun ||
      count_if(Order, [](Instruction *I) { return isXor(*I); }) < MinSteps)
    return std::nullopt;
  sort(Order, std::mem_fn(&Instruction::comesBefore));
  Interpreter Machine;
  return all_of(Order, [&](Instruction *I) { return Machine.step(*I); })
             ? Machine.match(Last)
             : std::nullopt;
}

static bool endsRun(Instruction &I) {
  return isGateWork(I) && !isa<PHINode>(I) && widthOf(&I) > 1 &&
         any_of(I.users(), [&](User *U) {
           auto &Next = *cast<Instruction>(U);
           return Next.getParent() != I.getParent() || isa<PHINode>(Next) ||
                  !isGateWork(Next);
         });
}

static Value *emit(const Match &Found, Instruction *Before,
                   Diagnostics &Report) {
  IRBuilder<> B(Before);
  B.SetCurrentDebugLocation(Found.Result->getDebugLoc());
  SmallVector<Value *> Operands;
  for (auto [V, Max] : zip_equal(Found.Inputs, Found.Spec.OperandMax))
    Operands.push_back(Max.isZero()
                           ? B.getFalse()
                           : B.CreateTrunc(V, B.getIntNTy(Max.bits())));
  CallInst *Call = createKernel(B, Found.Spec, Operands);
  Call->addFnAttr(Attribute::get(B.getContext(), "call-inline-cost", "0"));
  Report.applied(*Call, "BinaryField",
                 Found.Spec.Modulus.isPowerOfTwo()
                     ? "these shifts are a product of polynomials over GF(2)"
                     : "these shifts are arithmetic modulo " +
                           binary::readable(Found.Spec.Modulus));
  return B.CreateZExt(Call, Found.Result->getType());
}

/// Goes straight from the loop's predecessor to its exit.
static void replaceLoop(Loop &L, ArrayRef<Match> Matches, Diagnostics &Report) {
  Function &F = *L.getHeader()->getParent();
  auto *Short = BasicBlock::Create(F.getContext(), "field", &F, L.getHeader());
  Instruction *Onward = BranchInst::Create(L.getExitBlock(), Short);
  Onward->setDebugLoc(L.getStartLoc());
  for (const Match &Found : Matches)
    Found.Result->replaceUsesWithIf(emit(Found, Onward, Report), [&](Use &U) {
      return !L.contains(cast<Instruction>(U.getUser()));
    });
  for (PHINode &Phi : L.getExitBlock()->phis())
    Phi.addIncoming(Phi.getIncomingValueForBlock(L.getExitingBlock()), Short);
  BasicBlock *Before = L.getLoopPredecessor();
  L.getHeader()->removePredecessor(Before, /*KeepOneInputPHIs=*/true);
  Before->getTerminator()->replaceSuccessorWith(L.getHeader(), Short);
  BasicBlock *Exit = L.getExitBlock();
  removeUnreachableBlocks(F);
  // Kernels are merged only within a block.
  MergeBlockIntoPredecessor(Exit);
  MergeBlockIntoPredecessor(Short);
}

/// Without \p Report, only looks for the first match.
static bool recognise(Function &F, Diagnostics *Report) {
  if (none_of(instructions(F), isXor))
    return false;
  ValueMap<Value *, bool> Tried;
  for (bool Changed = true; std::exchange(Changed, false);) {
    LoopInfo Loops{DominatorTree(F)};
    for (Loop *L : Loops.getLoopsInPreorder()) {
      if (!Tried.insert({L->getHeader(), true}).second ||
          !L->getLoopPredecessor() ||
          !isa<BranchInst>(L->getLoopPredecessor()->getTerminator()))
        continue;
      SmallVector<Match, 0> Matches = matchLoop(*L);
      if (Matches.empty())
        continue;
      if (!Report)
        return true;
      replaceLoop(*L, Matches, *Report);
      Changed = true;
      break;
    }
  }
  SmallVector<WeakVH> Ends(
      make_pointer_range(make_filter_range(instructions(F), endsRun)));
  for (Value *End : reverse(Ends))
    if (std::optional<Match> Found =
            End ? matchRun(*cast<Instruction>(End)) : std::nullopt) {
      if (!Report)
        return true;
      End->replaceAllUsesWith(emit(*Found, Found->Result, *Report));
      RecursivelyDeleteTriviallyDeadInstructions(End);
    }
  return false;
}

bool hasBinaryFields(Module &M) {
  return options().BinaryFields && any_of(functionsOf(M), [](Function &F) {
           return recognise(F, nullptr);
         });
}

void recogniseBinaryFields(Module &M, Diagnostics &Report) {
  if (options().BinaryFields)
    for (Function &F : functionsOf(M))
      recognise(F, &Report);
}

} // namespace modfold
