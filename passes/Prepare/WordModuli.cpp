// A word is taken for a modulus when the module reduces a product of two
// variables by it. Hash tables and digit printing do no such thing.
//
//   urem i32 %x, 3329    =>    trunc (urem (zext %x to i128), 3329)

#include "modfold/Prepare/WordModuli.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Math/Primality.h"
#include "modfold/Prepare/Capture.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include <map>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

static bool isSigned(const Instruction &Division) {
  return Division.getOpcode() == Instruction::SDiv ||
         Division.getOpcode() == Instruction::SRem;
}

static bool isScalarDivision(const Instruction &I) {
  return I.isIntDivRem() && I.getType()->isIntegerTy() &&
         modeOf(*I.getFunction()) != Mode::Off;
}

uint64_t wordDivisorOf(const Instruction &Division) {
  auto *Known = dyn_cast<ConstantInt>(Division.getOperand(1));
  if (!Known)
    return 0;
  APInt Size = isSigned(Division) ? Known->getValue().abs() : Known->getValue();
  return Size.isPowerOf2() ? 0 : Size.tryZExtValue().value_or(0);
}

/// Counts x - x / m * m too.
static bool isRemainder(const Instruction &Division) {
  return is_contained({Instruction::URem, Instruction::SRem},
                      Division.getOpcode()) ||
         any_of(Division.users(), [&](const User *Multiple) {
           return match(Multiple,
                        m_c_Mul(m_Specific(&Division),
                                m_Specific(Division.getOperand(1)))) &&
                  any_of(Multiple->users(), [&](const User *U) {
                    return match(U, m_Sub(m_Specific(Division.getOperand(0)),
                                          m_Specific(Multiple)));
                  });
         });
}

static Value *withoutCasts(Value *V) {
  while (isa<ZExtInst, SExtInst, TruncInst, FreezeInst>(V))
    V = cast<Instruction>(V)->getOperand(0);
  return V;
}

/// A product by the divisor is the offset of a block. So is most often a phi
/// that starts at a product, unless the divisor is a constant.
static bool hasProductOfVariables(Value *V, Value *Divisor,
                                  unsigned Depth = 5) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Depth)
    return false;
  if (I->getOpcode() == Instruction::Mul &&
      none_of(I->operands(), [&](Value *Factor) {
        return isa<Constant>(Factor) ||
               withoutCasts(Factor) == withoutCasts(Divisor);
      }))
    return true;
  return (isa<ZExtInst, SExtInst, FreezeInst>(I) ||
          (isa<PHINode>(I) && isa<Constant>(Divisor)) ||
          is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul},
                       I->getOpcode())) &&
         any_of(I->operands(), [&](Value *Part) {
           return hasProductOfVariables(Part, Divisor, Depth - 1);
         });
}

/// Whether \p Remainder brings an element of an array into a field that has
/// long transforms, as a file does before it calls one.
static bool reducesInPlace(const Instruction &Remainder) {
  constexpr uint64_t ShortestTransform = 256;
  const auto *Load = dyn_cast<LoadInst>(Remainder.getOperand(0));
  uint64_t Divisor = wordDivisorOf(Remainder);
  return Load && Divisor % ShortestTransform == 1 &&
         isa<GetElementPtrInst>(Load->getPointerOperand()) &&
         any_of(Remainder.users(),
                [&](const User *U) {
                  return isa<StoreInst>(U) &&
                         U->getOperand(1) == Load->getPointerOperand();
                }) &&
         isPrime(BigInt::fromUnsigned(APInt(64, Divisor)));
}

/// What the copies of a run-time modulus have in common: a value, a global
/// variable, or a field of a structure.
static const void *nameOf(Value *Divisor) {
  auto *Load = dyn_cast<LoadInst>(withoutCasts(Divisor));
  if (!Load)
    return withoutCasts(Divisor);
  MDNode *Tag = Load->getMetadata(LLVMContext::MD_tbaa);
  if (Tag && Tag->getOperand(0) != Tag->getOperand(1))
    return Tag;
  return Load->getPointerOperand();
}

namespace {

class ModulusFinder {
public:
  ModulusFinder(Module &M, Stage Now);
  bool takes(const Instruction &Division) const;

private:
  bool isFixedForLoop(Value *V, Instruction &At, unsigned Depth = 3);
  void followCalls(Module &M);

  Stage Now;
  WordSet Constants;
  DenseSet<const void *> Variables;
  std::map<Function *, LoopInfo> Loops;
};

} // namespace

/// The loop may be in a caller, since a helper need not be inlined.
bool ModulusFinder::isFixedForLoop(Value *V, Instruction &At, unsigned Depth) {
  Function &F = *At.getFunction();
  V = withoutCasts(V);
  if (auto *Load = dyn_cast<LoadInst>(V))
    V = Load->getPointerOperand()->stripInBoundsConstantOffsets();
  if (!Loops.count(&F))
    Loops.try_emplace(&F, DominatorTree(F));
  if (const Loop *L = Loops.at(&F).getLoopFor(At.getParent()))
    return L->isLoopInvariant(V);
  return Depth && isa<Argument, GlobalVariable>(V) &&
         any_of(F.users(), [&](User *U) {
           auto *Call = dyn_cast<CallBase>(U);
           return Call && Call->getCalledFunction() == &F &&
                  isFixedForLoop(
                      isa<Argument>(V)
                          ? Call->getArgOperand(cast<Argument>(V)->getArgNo())
                          : V,
                      *Call, Depth - 1);
         });
}

/// A parameter and its arguments are the same modulus.
void ModulusFinder::followCalls(Module &M) {
  for (size_t Known = 0;
       std::exchange(Known, Variables.size()) < Variables.size();)
    for (Function &F : M)
      for (User *U : F.users())
        if (auto *Call = dyn_cast<CallBase>(U);
            Call && Call->getCalledFunction() == &F && !F.isDeclaration())
          for (auto [Parameter, Given] : zip(F.args(), Call->args()))
            if (Given->getType()->isIntegerTy() && !isa<Constant>(Given) &&
                (Variables.contains(&Parameter) ||
                 Variables.contains(nameOf(Given)))) {
              Variables.insert(&Parameter);
              Variables.insert(nameOf(Given));
            }
}

ModulusFinder::ModulusFinder(Module &M, Stage Now) : Now(Now) {
  for (Function &F : M)
    for (Instruction &I : instructions(F)) {
      if (!isScalarDivision(I) || !isRemainder(I))
        continue;
      Value *Divisor = I.getOperand(1);
      bool Multiplies = hasProductOfVariables(I.getOperand(0), Divisor);
      if (wordDivisorOf(I) && (Multiplies || reducesInPlace(I)))
        Constants.insert(wordDivisorOf(I));
      else if (Multiplies && Now == Stage::Inlined && !isa<Constant>(Divisor) &&
               widthOf(withoutCasts(Divisor)) <= NarrowBits &&
               isFixedForLoop(Divisor, I))
        Variables.insert(nameOf(Divisor));
    }
  followCalls(M);
}

/// Without secrets, a divide instruction is as good as anything.
bool ModulusFinder::takes(const Instruction &Division) const {
  bool TakesAll =
      options().WordModuli == WordModuliMode::All && !isPublic(Division);
  if (isa<Constant>(Division.getOperand(1)))
    return wordDivisorOf(Division) &&
           (TakesAll || Constants.count(wordDivisorOf(Division)));
  return Now == Stage::Inlined && !isPublic(Division) &&
         (TakesAll || Variables.contains(nameOf(Division.getOperand(1))));
}

static SmallVector<Instruction *> divisionsToTake(Module &M, Stage Now) {
  if (options().WordModuli == WordModuliMode::Off)
    return {};
  ModulusFinder Moduli(M, Now);
  SmallVector<Instruction *> Divisions;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (isScalarDivision(I) && widthOf(&I) <= NarrowBits && Moduli.takes(I))
        Divisions.push_back(&I);
  return Divisions;
}

bool hasWordModuli(Module &M, Stage Now) {
  return !divisionsToTake(M, Now).empty();
}

static void widen(Instruction &Division) {
  IRBuilder<> B(&Division);
  auto Wide = [&](unsigned Index) {
    return B.CreateIntCast(Division.getOperand(Index),
                           B.getIntNTy(2 * NarrowBits), isSigned(Division));
  };
  Value *Dividend = Wide(0);
  Instruction *Result = B.Insert(BinaryOperator::Create(
      Instruction::BinaryOps(Division.getOpcode()), Dividend, Wide(1)));
  if (isPublic(Division))
    markPublic(*Result);
  Division.replaceAllUsesWith(B.CreateTrunc(Result, Division.getType()));
  Division.eraseFromParent();
}

void takeWordModuli(Module &M, Stage Now, Diagnostics &Report) {
  DenseSet<const void *> Named;
  SmallVector<WeakVH> Subtractions;
  for (Instruction *Division : divisionsToTake(M, Now))
    for (User *Multiple : Division->users())
      if (isa<MulOperator>(Multiple))
        append_range(Subtractions, Multiple->users());
  for (Value *V : Subtractions)
    if (V)
      spellRemainder(*cast<Instruction>(V));

  for (Instruction *Division : divisionsToTake(M, Now)) {
    uint64_t Modulus = wordDivisorOf(*Division);
    Value *Divisor = Division->getOperand(1);
    if (Named
            .insert(Modulus ? ConstantInt::get(Type::getInt64Ty(M.getContext()),
                                               Modulus)
                            : nameOf(Divisor))
            .second)
      Report.applied(*Division, "WordModulus",
                     "took " +
                         (Modulus ? Twine(Modulus) : Twine("this divisor")) +
                         " as a modulus, here and in the rest of the file");
    markAsWordArithmetic(*Division->getFunction());
    widen(*Division);
  }
}

} // namespace modfold
