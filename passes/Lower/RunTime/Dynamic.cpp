// Decides where each divisor's precomputation goes, then rewrites a function's
// operations in dominance order.

#include "modfold/Lower/RunTime/Dynamic.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"

#include "modfold/IR/Pass.h"
#include "modfold/Lower/RunTime/Product.h"
#include "modfold/Lower/RunTime/PublicDivision.h"
#include "modfold/Lower/RunTime/Reloads.h"
#include "modfold/Lower/RunTime/Residues.h"
#include "modfold/Target/Target.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include <deque>
#include <map>

using namespace llvm;
using namespace modfold::dynamic;

namespace modfold {
namespace {

/// A function that would inline more operations of a kind calls them all.
constexpr unsigned MaxInlineMultiplications = 32, MaxInlineAdditions = 128,
                   MaxInlineDivisions = 16;

bool isLargeProduct(const Instruction &I) {
  return I.getOpcode() == Instruction::Mul && widthOf(&I) > MaxUnrolledBits &&
         any_of(I.operands(), [&](const Value *V) {
           return activeBits(V, I.getDataLayout()) > MaxUnrolledBits;
         });
}

using Filter = bool (*)(const Instruction &);

bool isResidueOperation(const Instruction &I) {
  return ringOp(&I) && ringOp(&I)->LoopedBits;
}

bool isDynamic(const Instruction &I) {
  return isResidueOperation(I) ||
         (isWide(&I) &&
          (I.isIntDivRem() ? !isDividedByLLVM(I) : isLargeProduct(I)));
}

bool isQuotient(const Instruction *I) {
  return I->getOpcode() == Instruction::UDiv ||
         I->getOpcode() == Instruction::SDiv;
}

/// An operand of a division, without its extensions.
struct Operand {
  Operand(const Instruction &Division, unsigned Index)
      : Root(Division.getOperand(Index)),
        MayBeNegative(
            isSignedDivision(Division) &&
            !computeKnownBits(Root, Division.getDataLayout()).isNonNegative()) {
    if (!MayBeNegative)
      Root = stripZeroExtensions(Root);
    else if (auto *Extension = dyn_cast<SExtInst>(Root))
      Root = Extension->getOperand(0);
  }

  Value *Root;
  bool MayBeNegative;
};

Value *negateIf(Emitter &B, Value *Negative, Value *X) {
  return Negative == B.getFalse() ? X : B.choose(Negative, B.CreateNeg(X), X);
}

/// The narrowest absolute value of \p X, and whether X is negative.
std::pair<Value *, Value *> splitSign(Emitter &B, Value *X,
                                      bool MayBeNegative) {
  if (!MayBeNegative)
    return {narrow(B, X), B.getFalse()};
  unsigned Bits = ComputeMaxSignificantBits(X, B.function().getDataLayout());
  X = B.CreateTrunc(X, B.getIntNTy(Bits));
  Value *Negative = B.bit(X, Bits - 1);
  return {negateIf(B, Negative, X), Negative};
}

/// A precomputation may branch on its input, and may run where the source did
/// not divide.
Value *freeze(Emitter &B, Value *V) {
  return isa<ConstantInt>(V) ? V : B.CreateFreeze(V);
}

/// What the operations with one divisor or modulus share.
struct Context {
  WeakTrackingVH Source;
  bool IsSigned, HasResidues = false;
  /// The precomputation goes before this.
  Instruction *Place;

  std::optional<ReloadedModulus> Reloaded;
  std::optional<Emitter> Setup;
  std::optional<Residues> Ring;
  std::optional<Divisor> By;
  Value *Negative = nullptr;

  Divisor &divisor() { return Ring ? Ring->divisor() : *By; }
};

struct Task {
  /// One operation, or divisions of the same operands of which the first
  /// dominates the rest.
  SmallVector<Instruction *, 2> Operations;
  Context *Shared = nullptr;
  /// Whether a call would cost a noticeable part of its time.
  bool Hot = false;
};

class FunctionLowering {
public:
  FunctionLowering(Function &F, Helpers &Shared, Diagnostics &Diags)
      : F(F), DT(F), Loops(DT), Arrays(F, Target::of(F), Shared), Diags(Diags) {
  }

  void run(Filter IsWanted, FunctionAnalysisManager &FAM);

private:
  Instruction *hoist(Instruction *Place, ArrayRef<Value *> Inputs);
  Context *share(Instruction &User, Value *Source, bool IsSigned);
  void planResidues(Instruction &I);
  void planDivision(Instruction &I);
  void prepare(Context &C);
  void lowerDivisions(Emitter &B, const Task &T);
  void lowerSum(const Task &T);
  void lower(const Task &T);
  void replace(Instruction &Old, Value *New);

  Function &F;
  DominatorTree DT;
  LoopInfo Loops;
  Frame Arrays;
  Diagnostics &Diags;

  std::deque<Context> Contexts;
  std::map<std::pair<Value *, bool>, Context *> ContextOf;
  SmallVector<Task> Tasks;
  std::map<std::tuple<Value *, bool, Context *>, unsigned> LastDivision;
  unsigned HotMultiplications = 0, Additions = 0;
  unsigned Divisions = 0, HotDivisions = 0;
  SmallVector<WeakTrackingVH> MaybeDead;
};

/// Leaves each loop around \p Place that defines none of the inputs.
Instruction *FunctionLowering::hoist(Instruction *Place,
                                     ArrayRef<Value *> Inputs) {
  while (Loop *L = Loops.getLoopFor(Place->getParent())) {
    if (!all_of(Inputs, [&](Value *V) { return L->isLoopInvariant(V); }))
      break;
    BasicBlock *Preheader = L->getLoopPreheader();
    if (!Preheader && L->getHeader()->canSplitPredecessors() &&
        !L->getHeader()->isEHPad())
      Preheader = InsertPreheaderForLoop(L, &DT, &Loops, nullptr, false);
    if (!Preheader)
      break;
    Place = Preheader->getTerminator();
  }
  return Place;
}

Context *FunctionLowering::share(Instruction &User, Value *Source,
                                 bool IsSigned) {
  Context *&C = ContextOf[{Source, IsSigned}];
  if (C) {
    C->Place = DT.findNearestCommonDominator(C->Place, &User);
    return C;
  }
  C = &Contexts.emplace_back();
  C->Source = Source;
  C->IsSigned = IsSigned;
  C->Place = &User;
  return C;
}

void FunctionLowering::planResidues(Instruction &I) {
  auto &Call = cast<CallInst>(I);
  const RingOp &Op = *ringOp(&I);
  if (Op.Terms.size() == 1 && Op.Terms[0].TimesR)
    if (Instruction *Place = hoist(&I, SmallVector<Value *>(Call.args()));
        Place != &I)
      I.moveBefore(*Place->getParent(), Place->getIterator());
  bool Hot = widthOf(&I) <= NarrowBits || Loops.getLoopFor(I.getParent());
  for (const Term &T : Op.Terms) {
    HotMultiplications += Hot && !T.Factors.empty() && (T.OverR || T.TimesR);
    Additions += &T != Op.Terms.begin() || T.Coefficient != 1;
  }
  Tasks.push_back({{&I}, share(I, ringModulus(Call), /*IsSigned=*/false), Hot});
  Tasks.back().Shared->HasResidues = true;
}

void FunctionLowering::planDivision(Instruction &I) {
  Operand X(I, 0), D(I, 1);
  Context *C = share(I, D.Root, D.MayBeNegative);
  auto [Last, IsNew] = LastDivision.try_emplace({X.Root, X.MayBeNegative, C});
  if (IsNew || !DT.dominates(Tasks[Last->second].Operations.front(), &I)) {
    Last->second = Tasks.size();
    Tasks.push_back({{}, C, Loops.getLoopFor(I.getParent()) != nullptr});
    ++Divisions;
    HotDivisions += Tasks.back().Hot;
  }
  Tasks[Last->second].Operations.push_back(&I);
}

void FunctionLowering::prepare(Context &C) {
  bool IsFirstUse = !C.Setup;
  // Blocks may have been split since the last use.
  Emitter &B = IsFirstUse ? C.Setup.emplace(Arrays, C.Place) : *C.Setup;
  B.SetInsertPoint(C.Place);
  if (!IsFirstUse)
    return;
  if (C.HasResidues) {
    C.Ring.emplace(B, freeze(B, C.Source));
    C.Negative = B.getFalse();
    return;
  }
  auto [Magnitude, Negative] = splitSign(B, C.Source, C.IsSigned);
  C.By.emplace(B, freeze(B, Magnitude));
  C.Negative = Negative;
}

void FunctionLowering::replace(Instruction &Old, Value *New) {
  Old.replaceAllUsesWith(New);
  MaybeDead.push_back(New);
  append_range(MaybeDead, Old.operand_values());
  Old.eraseFromParent();
}

/// Whether LLVM would use a divide instruction, or the quotient may be short,
/// as in Euclid's algorithm.
bool mayCostMore(const Instruction &Division) {
  Value *X = Operand(Division, 0).Root, *D = Operand(Division, 1).Root;
  return widthOf(&Division) <= 2 * NarrowBits || widthOf(X) <= widthOf(D);
}

void FunctionLowering::lowerDivisions(Emitter &B, const Task &T) {
  Operand Dividend(*T.Operations.front(), 0);
  auto [X, Negative] = splitSign(B, Dividend.Root, Dividend.MayBeNegative);
  Division Results = T.Shared->divisor().divide(
      B, X, any_of(T.Operations, isQuotient),
      (T.Hot ? HotDivisions : Divisions) <= MaxInlineDivisions);
  MaybeDead.append({Results.Quotient, Results.Remainder});
  for (Instruction *I : T.Operations) {
    Diags.applied(*I, "LongDivision", "division done a word at a time");
    if (!isPublic(*I) && mayCostMore(*I))
      Diags.costlyConstantTime(
          *I, "this division takes no divide instruction and no early exit");
    B.SetInsertPoint(I);
    Value *Result = isQuotient(I) ? Results.Quotient : Results.Remainder;
    Value *Sign =
        isQuotient(I) ? B.CreateXor(Negative, T.Shared->Negative) : Negative;
    replace(*I, negateIf(B, Sign, B.CreateZExt(Result, I->getType())));
  }
}

void FunctionLowering::lowerSum(const Task &T) {
  auto &Call = *cast<CallInst>(T.Operations.front());
  const RingOp &Op = *ringOp(&Call);
  Residues &Ring = *T.Shared->Ring;
  if (any_of(Op.Terms,
             [](const Term &Part) { return Part.Factors.size() == 2; })) {
    Diags.applied(Call, "RunTimeModulus", Ring.Description);
    if (widthOf(&Call) <= NarrowBits && !isPublic(Call))
      Diags.costlyConstantTime(Call,
                               "this remainder takes no divide instruction");
  }
  bool ForSpeed = !F.hasOptSize() && !F.hasOptNone();
  Residues::Inlining May{ForSpeed && T.Hot &&
                             HotMultiplications <= MaxInlineMultiplications,
                         ForSpeed && Additions <= MaxInlineAdditions};
  bool MustInline = Ring.divisor().staysInRegisters();
  if (MustInline)
    May = {true, true};
  // This may split the block, so it comes first.
  Ring.prepareConstants(
      Op, {MustInline || (May.Products && widthOf(&Call) <= NarrowBits)});
  Emitter B(Arrays, &Call);
  replace(Call, Ring.emit(B, Op, Values(Call.args()), May));
}

void FunctionLowering::lower(const Task &T) {
  Instruction &I = *T.Operations.front();
  if (T.Shared)
    prepare(*T.Shared);
  if (isResidueOperation(I))
    return lowerSum(T);
  Emitter B(Arrays, &I);
  if (I.isIntDivRem())
    return lowerDivisions(B, T);
  Diags.applied(I, "LoopedProduct", "multiplication done in loops");
  Value *Product =
      multiplyInLoops(B, I.getOperand(0), I.getOperand(1), widthOf(&I));
  replace(I, B.CreateZExtOrTrunc(Product, I.getType()));
}

void FunctionLowering::run(Filter IsWanted, FunctionAnalysisManager &FAM) {
  SmallVector<Instruction *> Operations;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *Block)
      if (IsWanted(I))
        Operations.push_back(&I);
  for (Instruction *I : Operations) {
    if (isResidueOperation(*I))
      planResidues(*I);
    else if (I->isIntDivRem())
      planDivision(*I);
    else
      Tasks.push_back({{I}});
  }

  // A marker keeps the place while the instructions around it are replaced.
  for (Context &C : Contexts) {
    IRBuilder<> B(hoist(C.Place, {C.Source}));
    C.Place =
        cast<Instruction>(B.CreateFreeze(PoisonValue::get(B.getInt1Ty())));
    MaybeDead.push_back(C.Place);
  }
  FAM.invalidate(F, PreservedAnalyses::none());
  for (Context &C : Contexts)
    C.Reloaded = ReloadedModulus::find(C.Source, *C.Place, Loops,
                                       FAM.getResult<AAManager>(F));
  auto Reloading =
      make_filter_range(Contexts, [](Context &C) { return C.Reloaded; });
  for (Context &C : Reloading)
    C.Reloaded->watchWriters();
  for (Context &C : Reloading)
    C.Reloaded->guard(*C.Place);
  for (const Task &T : Tasks)
    lower(T);
  for (Context &C : Reloading)
    C.Reloaded->keepResults();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(MaybeDead);
  Arrays.markLifetimes();
}

void lowerAll(Module &M, ModuleAnalysisManager &AM, Diagnostics &Diags,
              Filter IsWanted) {
  SmallVector<Function *> Functions;
  for (Function &F : functionsOf(M))
    if (any_of(instructions(F), IsWanted))
      Functions.push_back(&F);

  Helpers Shared;
  for (Function *F : Functions) {
    EliminateUnreachableBlocks(*F);
    FunctionLowering(*F, Shared, Diags).run(IsWanted, functionAnalyses(M, AM));
  }
  eraseUnusedPseudoIntrinsics(M);
  AM.invalidate(M, PreservedAnalyses::none());
}

} // namespace

void lowerResidues(Module &M, ModuleAnalysisManager &AM, Diagnostics &Diags) {
  lowerAll(M, AM, Diags, isResidueOperation);
}

void lowerDynamic(Module &M, ModuleAnalysisManager &AM, Diagnostics &Diags) {

  for_each(functionsOf(M), addEarlyExits);
  lowerAll(M, AM, Diags, isDynamic);
}

} // namespace modfold
