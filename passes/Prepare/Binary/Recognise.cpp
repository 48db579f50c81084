// Runs the code on unknown bits. Its counters are known, so a loop unrolls into
// one circuit, and how it was spelt no longer shows.

#include "modfold/Prepare/Binary/Recognise.h"
#include "modfold/Analysis/Polynomial.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Loops.h"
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

#define DEBUG_TYPE "modfold-binary-fields"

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
          isMask(&I) || match(&I, m_FShl(m_Value(), m_Value(), m_Value())));
}

static bool isXor(const Instruction &I) {
  return I.getOpcode() == Instruction::Xor;
}

namespace {

struct Match {
  /// The words of one polynomial, lowest first.
  SmallVector<Instruction *, 2> Results;
  std::vector<Part> Parts;
  SmallVector<Value *, 2> Inputs;
  DebugLoc Location;
};

class Interpreter {
public:
  /// Returns false if it cannot follow.
  bool step(Instruction &I);
  bool run(const Loop &L, ArrayRef<Instruction *> Results);
  std::optional<Match> match(ArrayRef<Instruction *> Results, const Loop *L);

  /// Why the last run or match failed.
  StringRef Why = "its length is not fixed, or an operation in it is no shift, "
                  "mask or choice";

private:
  const Bits &bitsOf(Value *V);
  bool enter(BasicBlock &Block, BasicBlock &From, Bit Condition = True,
             BasicBlock *Other = nullptr);
  BasicBlock *takeBothWays(BranchInst &Branch, Bit Condition);
  bool mayGoOn(Bit Ends, ArrayRef<Instruction *> Results);
  bool keepsResults(ArrayRef<Instruction *> Results);
  bool isPastProducts(Instruction &Result, const Loop *L);

  Circuit Gates;
  std::map<Value *, Bits> Values;
  SmallVector<Value *, 2> Inputs;
  unsigned Steps = 0;
  /// When the loop last could have ended: why it would have, and its results.
  std::vector<Bits> Reasons;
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
  if (isMask(&I))
    Result = *Operands[0];
  if (!Result)
    Result = Gates.apply(I, Operands);
  if (!Result || Gates.size() > MaxGates)
    return false;
  Steps += isXor(I) && !Circuit::valueOf(*Result);
  Values[&I] = std::move(*Result);
  return true;
}

/// Each phi takes its value from \p From if \p Condition holds, and otherwise
/// from
/// \p Other.
bool Interpreter::enter(BasicBlock &Block, BasicBlock &From, Bit Condition,
                        BasicBlock *Other) {
  SmallVector<Bits> Incoming;
  for (PHINode &Phi : Block.phis()) {
    Bits &X =
        Incoming.emplace_back(bitsOf(Phi.getIncomingValueForBlock(&From)));
    if (Other)
      for (auto [Chosen, IfFalse] :
           zip_equal(X, bitsOf(Phi.getIncomingValueForBlock(Other))))
        Chosen = Gates.choose(Condition, Chosen, IfFalse);
  }
  for (auto [Phi, X] : zip(Block.phis(), Incoming))
    Values[&Phi] = std::move(X);
  return all_of(Block, [&](Instruction &I) {
    return isa<PHINode, DbgInfoIntrinsic, BranchInst>(I) || step(I);
  });
}

/// Runs both arms of an if, and the block where they meet, which it returns.
BasicBlock *Interpreter::takeBothWays(BranchInst &Branch, Bit Condition) {
  BasicBlock *Head = Branch.getParent(), *Last[2], *Next[2];
  for (unsigned Way : {0, 1}) {
    BasicBlock *Arm = Branch.getSuccessor(Way);
    bool IsArm = Arm->getSinglePredecessor();
    if (IsArm && !enter(*Arm, *Head))
      return nullptr;
    Last[Way] = IsArm ? Arm : Head;
    Next[Way] = IsArm ? Arm->getSingleSuccessor() : Arm;
  }
  return Next[0] && Next[0] == Next[1] &&
                 enter(*Next[0], *Last[0], Condition, Last[1])
             ? Next[0]
             : nullptr;
}

/// Whether, had the loop ended at its last chance, its results would be these.
bool Interpreter::keepsResults(ArrayRef<Instruction *> Results) {
  for (const Bits &Zeros : Reasons)
    for (auto [Before, Result] : zip(Early, Results))
      for (auto [Earlier, Later] : zip_equal(Before, Values[Result]))
        if (!Gates.agreeIfZero(Earlier, Later, Zeros))
          return false;
  return true;
}

/// A loop may end when a factor is zero, if that stays so and going on changes
/// nothing.
bool Interpreter::mayGoOn(Bit Ends, ArrayRef<Instruction *> Results) {
  std::vector<Bits> Now = Gates.zerosBehind(Ends);
  auto Lasts = [&](const Bits &Zeros) {
    return any_of(Now, [&](const Bits &Next) {
      return all_of(Next, [&](Bit X) { return Gates.vanishes(X, Zeros); });
    });
  };
  if (!keepsResults(Results) || !all_of(Reasons, Lasts))
    return false;
  Reasons = std::move(Now);
  Early.clear();
  for (Instruction *Result : Results)
    Early.push_back(Values[Result]);
  return true;
}

/// What the users after \p L drop may be left over from the work.
static unsigned usedBits(Instruction &Result, const Loop *L) {
  unsigned Used = 1;
  for (User *U : Result.users())
    if (!L || !L->contains(cast<Instruction>(U))) {
      bool Cuts = U->getType()->isIntegerTy() &&
                  lowBitsOf(U).Source == lowBitsOf(&Result).Source;
      Used = std::max(Used, Cuts ? lowBitsOf(U).Bits : widthOf(&Result));
    }
  return std::min(Used, widthOf(&Result));
}

/// Whether \p Result has a higher degree than any product, as a sum with
/// carries soon has. It is not worth waiting for that to cancel.
bool Interpreter::isPastProducts(Instruction &Result, const Loop *L) {
  return any_of(ArrayRef(Values[&Result]).take_front(usedBits(Result, L)),
                [&](Bit X) { return Gates.degree(X) > 2; });
}

bool Interpreter::run(const Loop &L, ArrayRef<Instruction *> Results) {
  BasicBlock *Block = L.getHeader();
  if (!enter(*Block, *L.getLoopPredecessor()))
    return false;
  for (size_t Left = MaxIterations * L.getNumBlocks(); Block && Left; --Left) {
    auto &Branch = *cast<BranchInst>(Block->getTerminator());
    Bit Condition =
        Branch.isConditional() ? bitsOf(Branch.getCondition()).front() : True;
    if (Condition > True && !L.isLoopExiting(Block)) {
      Block = takeBothWays(Branch, Condition);
      continue;
    }
    if (L.isLoopExiting(Block) && !L.getExitingBlock())
      for (PHINode &Phi : L.getUniqueExitBlock()->phis())
        Values[&Phi] = Bits(bitsOf(Phi.getIncomingValueForBlock(Block)));
    if (Condition > True) {
      Bit Stays = L.contains(Branch.getSuccessor(0));
      if (!mayGoOn(Condition ^ Stays, Results)) {
        Why = "it may end early, for another reason than that a factor is zero";
        return false;
      }
      Condition = Stays;
    }
    BasicBlock *Next = Branch.getSuccessor(!Condition);
    if (!L.contains(Next))
      return keepsResults(Results);
    if (Next == L.getHeader() && any_of(Results, [&](Instruction *Result) {
          return Values.count(Result) && isPastProducts(*Result, &L);
        })) {
      Why = TooHighDegree;
      return false;
    }
    Block = enter(*Next, *Block) ? Next : nullptr;
  }
  return false;
}

std::optional<Match> Interpreter::match(ArrayRef<Instruction *> Results,
                                        const Loop *L) {
  Bits Output;
  for (Instruction *Word : Results.drop_back())
    append_range(Output, Values[Word]);
  append_range(Output, ArrayRef(Values[Results.back()])
                           .take_front(usedBits(*Results.back(), L)));
  Why = {};
  std::vector<Part> Parts =
      Steps >= MinSteps ? fit(Gates, Output, Why) : std::vector<Part>();
  if (Parts.empty())
    return std::nullopt;
  // Shifts and rotations are linear modulo x^n or x^n + 1, and need no kernel.
  if (const KernelSpec &Spec = Parts.front().Spec;
      binary::weight(Spec.Modulus) <= 2 &&
      all_of(Spec.Terms, [](const Term &T) { return T.Factors.size() == 1; })) {
    Why = {};
    return std::nullopt;
  }
  return Match{SmallVector<Instruction *, 2>(Results), std::move(Parts), Inputs,
               L ? L->getStartLoc() : Results[0]->getDebugLoc()};
}

/// What the code after \p L reads. After a break, that may be a phi.
static SmallVector<Instruction *, 8> resultsOf(const Loop &L) {
  SmallVector<Instruction *, 8> Results =
      findDefsUsedOutsideOfLoop(const_cast<Loop *>(&L));
  if (L.getExitingBlock())
    return Results;
  BasicBlock *Exit = L.getUniqueExitBlock();
  erase_if(Results, [&](Instruction *I) {
    return all_of(I->users(), [&](User *U) {
      return L.contains(cast<Instruction>(U)) ||
             (isa<PHINode>(U) && cast<PHINode>(U)->getParent() == Exit);
    });
  });
  append_range(Results, make_pointer_range(Exit->phis()));
  return Results;
}

/// The values that \p L leaves, if they all match. Otherwise it may say \p Why.
static SmallVector<Match, 0> matchLoop(const Loop &L, ScalarEvolution &SE,
                                       StringRef &Why) {
  auto Code = [&](auto Holds) {
    return all_of(L.blocks(),
                  [&](BasicBlock *Block) { return all_of(*Block, Holds); });
  };
  if (!L.getLoopPredecessor() || Code(std::not_fn(isXor)))
    return {};
  BasicBlock *Exit = L.getUniqueExitBlock();
  Why = !Exit || !(L.getExitingBlock() ||
                   (L.hasDedicatedExits() && all_of(Exit->phis(), isGateWork)))
            ? "it can be left for different places"
        : !Code([](Instruction &I) {
            return isGateWork(I) || isa<BranchInst, DbgInfoIntrinsic>(I);
          })
            ? "it reads memory, makes a call or has too long a type"
        : SE.getSmallConstantTripCount(&L) > MaxIterations + 1
            ? "it is too long"
            : "";
  SmallVector<Instruction *, 8> Results =
      Why.empty() ? resultsOf(L) : SmallVector<Instruction *, 8>();
  if (Results.empty())
    return {};
  Interpreter Machine;
  if (!Machine.run(L, Results)) {
    Why = Machine.Why;
    return {};
  }
  // A long product may come in two words.
  for (unsigned Order = 0; Results.size() == 2 && Order < 2; ++Order)
    if (std::optional<Match> Found =
            Machine.match({Results[Order], Results[!Order]}, &L))
      return {std::move(*Found)};
  SmallVector<Match, 0> Matches;
  for (Instruction *Result : Results) {
    std::optional<Match> Found = Machine.match(Result, &L);
    Why = Machine.Why;
    if (!Found)
      return {};
    Matches.push_back(std::move(*Found));
  }
  return Matches;
}

/// For a loop that was unrolled: the work in a block that serves only \p Last.
static std::optional<Match> matchRun(Instruction &Last) {
  SetVector<Instruction *> Run;
  Run.insert(&Last);
  auto IsInside = [&](User *U) { return Run.contains(cast<Instruction>(U)); };
  for (unsigned Next = 0; Next < Run.size() && Next < MaxRun; ++Next)
    for (Value *V : Run[Next]->operands())
      if (auto *I = dyn_cast<Instruction>(V);
          I && I->getParent() == Last.getParent() && isGateWork(*I) &&
          !isa<PHINode>(I) && all_of(I->users(), IsInside))
        Run.insert(I);
  if (Run.size() > MaxRun ||
      count_if(Run, [](Instruction *I) { return isXor(*I); }) < MinSteps)
    return std::nullopt;
  Interpreter Machine;
  return all_of(reverse(Run), [&](Instruction *I) { return Machine.step(*I); })
             ? Machine.match(&Last, nullptr)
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

/// \p Low, if there is any, with \p High above it from bit \p Place.
static Value *placed(IRBuilderBase &B, Value *Low, Value *High, unsigned Place,
                     Type *Ty) {
  High = B.CreateZExt(High, Ty);
  return Low ? B.CreateOr(Low, B.CreateShl(High, Place)) : High;
}

/// Redirects the uses of the results, except those within \p L.
static void replace(const Match &Found, Instruction *Before, const Loop *L,
                    Diagnostics &Report) {
  IRBuilder<> B(Before);
  B.SetCurrentDebugLocation(Found.Location);
  const Part &Main = Found.Parts.front(), &Top = Found.Parts.back();
  Type *Whole = B.getIntNTy(Top.First + Top.Spec.Limit.bits());
  Value *Rest = nullptr;
  for (const Part &Each : Found.Parts) {
    SmallVector<Value *> Operands;
    for (auto [Slices, Max] : zip_equal(Each.Operands, Each.Spec.OperandMax)) {
      Value *&X = Operands.emplace_back();
      unsigned Place = 0;
      for (const Slice &S : Slices) {
        Value *Input = Found.Inputs[S.Input];
        Input = B.CreateTrunc(S.First ? B.CreateLShr(Input, S.First) : Input,
                              B.getIntNTy(S.Bits));
        X = placed(B, X, Input, std::exchange(Place, Place + S.Bits),
                   B.getIntNTy(Max.bits()));
      }
    }
    CallInst *Call = createKernel(B, Each.Spec, Operands);
    Call->addFnAttr(Attribute::get(B.getContext(), "call-inline-cost", "0"));
    if (&Each == &Main)
      Report.applied(
          *Call, "BinaryField",
          Main.Spec.Modulus.isPowerOfTwo()
              ? "these shifts are a product of polynomials over GF(2)"
              : "these shifts are arithmetic modulo " +
                    binary::readable(Main.Spec.Modulus));
    Rest = placed(B, Rest, Call, Each.First, Whole);
  }
  for (Instruction *Word : Found.Results) {
    Value *New = B.CreateZExtOrTrunc(Rest, Word->getType());
    for (Use &U : make_early_inc_range(Word->uses()))
      if (auto *User = cast<Instruction>(U.getUser());
          !L || !L->contains(User)) {
        // The bits that a truncation drops may have changed.
        if (isa<TruncInst>(User))
          User->dropPoisonGeneratingFlags();
        U = New;
      }
    if (Word != Found.Results.back())
      Rest = widthOf(Rest) > widthOf(Word) ? B.CreateLShr(Rest, widthOf(Word))
                                           : B.getFalse();
  }
}

/// Goes straight from the loop's predecessor to its exit.
static void replaceLoop(Loop &L, ArrayRef<Match> Matches, Diagnostics &Report) {
  Function &F = *L.getHeader()->getParent();
  auto *Short = BasicBlock::Create(F.getContext(), "field", &F, L.getHeader());
  BasicBlock *Exit = L.getUniqueExitBlock();
  Instruction *Onward = BranchInst::Create(Exit, Short);
  Onward->setDebugLoc(L.getStartLoc());
  for (const Match &Found : Matches)
    replace(Found, Onward, &L, Report);
  for (PHINode &Phi : Exit->phis())
    Phi.addIncoming(L.getExitingBlock()
                        ? Phi.getIncomingValueForBlock(L.getExitingBlock())
                        : PoisonValue::get(Phi.getType()),
                    Short);
  BasicBlock *Before = L.getLoopPredecessor();
  L.getHeader()->removePredecessor(Before, /*KeepOneInputPHIs=*/true);
  Before->getTerminator()->replaceSuccessorWith(L.getHeader(), Short);
  removeUnreachableBlocks(F);
  // Kernels are merged only within a block.
  MergeBlockIntoPredecessor(Exit);
  MergeBlockIntoPredecessor(Short);
}

bool mayHaveBinaryFields(const Function &F) {
  return options().BinaryFields && any_of(instructions(F), isXor);
}

/// Without \p Report, only looks for the first match.
static bool recognise(Function &F, Diagnostics *Report) {
  if (!mayHaveBinaryFields(F))
    return false;
  ValueMap<Value *, bool> Tried;
  for (bool Changed = true; std::exchange(Changed, false);) {
    LoopFacts Facts(F);
    for (Loop *L : Facts.Loops.getLoopsInPreorder()) {
      if (!Tried.insert({L->getHeader(), true}).second ||
          !L->getLoopPredecessor() ||
          !isa<BranchInst>(L->getLoopPredecessor()->getTerminator()))
        continue;
      StringRef Why;
      SmallVector<Match, 0> Matches = matchLoop(*L, Facts.Evolution, Why);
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
      replace(*Found, Found->Results[0], nullptr, *Report);
      RecursivelyDeleteTriviallyDeadInstructions(End);
    }
  return false;
}

/// Whether \p L shifts a running value by one bit, and has an exclusive or.
static bool resemblesProduct(const Loop &L) {
  auto Has = [&](auto Holds) {
    return any_of(L.blocks(),
                  [&](BasicBlock *Block) { return any_of(*Block, Holds); });
  };
  return L.isInnermost() && Has(isXor) && Has([](Instruction &I) {
           Value *X;
           return match(&I, m_LogicalShift(m_Value(X), m_One())) &&
                  isa<PHINode, SelectInst>(lowBitsOf(X).Source);
         });
}

void explainNearMisses(Function &F, Diagnostics &Report) {
  if (!mayHaveBinaryFields(F) ||
      !F.getContext().getDiagHandlerPtr()->isMissedOptRemarkEnabled("modfold"))
    return;
  LoopFacts Facts(F);
  for (Loop *L : Facts.Loops.getLoopsInPreorder())
    if (StringRef Why; resemblesProduct(*L) &&
                       matchLoop(*L, Facts.Evolution, Why).empty() &&
                       !Why.empty())
      Report.missed(*L->getHeader()->getTerminator(), "BinaryField",
                    "as it stands here, this loop is no product in a binary "
                    "field, because " +
                        Why);
}

bool hasBinaryFields(Function &F) { return recognise(F, nullptr); }

void recogniseBinaryFields(Module &M, Diagnostics &Report) {
  for (Function &F : functionsOf(M))
    recognise(F, &Report);
}

} // namespace modfold
