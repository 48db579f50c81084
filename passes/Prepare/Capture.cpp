#include "modfold/Prepare/Capture.h"
#include "modfold/Analysis/Polynomial.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

static constexpr unsigned HiddenOpcodes[] = {
    Instruction::URem, Instruction::SRem, Instruction::UDiv,  Instruction::SDiv,
    Instruction::And,  Instruction::Xor,  Instruction::Select};

static unsigned hiddenOpcode(const Value *V) {
  StringRef Name = pseudoCallName(V).split('.').first;
  for (unsigned Opcode : HiddenOpcodes)
    if (Name == Instruction::getOpcodeName(Opcode))
      return Opcode;
  return 0;
}

/// A minimum or a maximum, such as the length of a last block, becomes an
/// intrinsic, which LLVM never splits into branches.
static bool isWordExtreme(ArrayRef<Value *> Select) {
  auto *Compare = dyn_cast<ICmpInst>(Select[0]);
  return Compare && !isWide(Select[1]) && Compare->isRelational() &&
         is_contained(Compare->operand_values(), Select[1]) &&
         is_contained(Compare->operand_values(), Select[2]);
}

/// An iterator says in this way whether it has ended, and LLVM must see through
/// that to find a loop's length.
static bool isFlagForNull(ArrayRef<Value *> Select) {
  auto *Compare = dyn_cast<ICmpInst>(Select[0]);
  return Compare && isa<ConstantPointerNull>(Compare->getOperand(1)) &&
         all_of(Select.drop_front(), [](Value *Arm) {
           return match(Arm, m_CombineOr(m_Zero(), m_One()));
         });
}

/// Whether the operation is one that LLVM should be left to simplify.
static bool isTrivial(unsigned Opcode, ArrayRef<Value *> Operands) {
  if (Opcode == Instruction::Select)
    return isa<Constant>(Operands[0]) || Operands[1] == Operands[2] ||
           any_of(Operands, IsaPred<UndefValue>) || isWordExtreme(Operands) ||
           isFlagForNull(Operands);
  if (Opcode == Instruction::And)
    return any_of(Operands, IsaPred<Constant>);
  // LLVM's time is quadratic in a run of masked swaps.
  if (Opcode == Instruction::Xor)
    return any_of(Operands, IsaPred<Constant>) ||
           none_of(Operands, [](Value *V) {
             return hiddenOpcode(lowBitsOf(V).Source) == Instruction::And;
           });
  return all_of(Operands, IsaPred<Constant>) ||
         constantValue(Operands[1]).value_or(0).isPowerOfTwo();
}

static void replace(Instruction &Old, Value *New) {
  if (isa<Instruction>(New) && !New->hasName())
    New->takeName(&Old);
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

/// A public division has a callee of its own, so that LLVM never takes it for a
/// secret one.
static constexpr StringLiteral PublicSuffix = ".public";

static void hide(Instruction &I, ArrayRef<Value *> Operands) {
  IRBuilder<> B(&I);
  CallInst *Call = createPseudoCall(
      B,
      Twine(I.getOpcodeName()) + ".i" + Twine(widthOf(&I)) +
          (I.isIntDivRem() && isPublic(I) ? PublicSuffix : StringLiteral("")),
      I.getType(), Operands);
  // The inliner should see one instruction, as it did before.
  Call->addFnAttr(Attribute::get(I.getContext(), "call-inline-cost", "0"));
  if (!I.isIntDivRem())
    Call->getCalledFunction()->setSpeculatable();
  // LLVM then drops the casts to and from an element's type.
  if (const APInt *Modulus; !isWide(&I) &&
                            match(&I, m_URem(m_Value(), m_APInt(Modulus))) &&
                            !Modulus->isZero())
    Call->addRangeRetAttr({APInt::getZero(widthOf(&I)), *Modulus});
  replace(I, Call);
}

bool isHiddenWordOperation(const Instruction &I) {
  return hiddenOpcode(&I) && widthOf(&I) <= 2 * NarrowBits;
}

Instruction *spellRemainder(Instruction &I) {
  Value *X = nullptr, *Divisor = nullptr;
  Instruction *Quotient;
  if (!match(&I,
             m_Sub(m_Value(X), m_c_Mul(m_CombineAnd(m_Instruction(Quotient),
                                                    m_IDiv(m_Deferred(X),
                                                           m_Value(Divisor))),
                                       m_Deferred(Divisor)))))
    return nullptr;
  Instruction *Remainder = IRBuilder<>(&I).Insert(BinaryOperator::Create(
      Quotient->getOpcode() == Instruction::UDiv ? Instruction::URem
                                                 : Instruction::SRem,
      X, Divisor));
  if (isPublic(*Quotient))
    markPublic(*Remainder);
  replace(I, Remainder);
  return Remainder;
}

/// Without secrets, LLVM does best with a select or a mask of two words.
static bool shouldHide(const Instruction &I) {
  // LLVM would move a loop's select on a fixed condition out, as a branch.
  if (!isWide(&I))
    return (isa<SelectInst>(I) && isGuarded(I) && !isPublic(I)) ||
           (I.isIntDivRem() && I.getMetadata(TakenMark));
  return is_contained(HiddenOpcodes, I.getOpcode()) &&
         (I.isIntDivRem() || widthOf(&I) > 2 * NarrowBits || !isPublic(I));
}

/// A conditional store to a fresh variable chooses between a value and nothing.
static Value *revealSelect(IRBuilderBase &B, Value *Condition, Value *IfTrue,
                           Value *IfFalse) {
  return isa<UndefValue>(IfFalse)  ? IfTrue
         : isa<UndefValue>(IfTrue) ? IfFalse
                                   : B.CreateSelect(Condition, IfTrue, IfFalse);
}

static void reveal(CallInst &Call, unsigned Opcode) {
  IRBuilder<> B(&Call);
  Value *First = Call.getArgOperand(0), *Second = Call.getArgOperand(1);
  Value *Revealed =
      Opcode == Instruction::Select
          ? revealSelect(B, First, Second, Call.getArgOperand(2))
          : B.CreateBinOp(Instruction::BinaryOps(Opcode), First, Second);
  if (isa<Instruction>(Revealed) &&
      pseudoCallName(&Call).ends_with(PublicSuffix))
    markPublic(*cast<Instruction>(Revealed));
  if (auto *Division = dyn_cast<Instruction>(Revealed);
      Division && Instruction::isIntDivRem(Opcode) && !isWide(Division) &&
      !isTrivial(Opcode, {First, Second}))
    Division->setMetadata(TakenMark, MDNode::get(B.getContext(), {}));
  replace(Call, Revealed);
}

bool capture(Function &F) {
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    // A function that has inlined a choice of words goes on to work with it.
    if (hiddenOpcode(&I) && !isWide(&I))
      markAsWordArithmetic(F);
    Changed |= isWide(&I) && spellRemainder(I);
  }
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (unsigned Opcode = hiddenOpcode(&I)) {
      auto &Call = cast<CallInst>(I);
      if (isTrivial(Opcode, SmallVector<Value *>(Call.args()))) {
        reveal(Call, Opcode);
        Changed = true;
      }
    } else if (shouldHide(I)) {
      SmallVector<Value *> Operands(I.operands());
      if (!isTrivial(I.getOpcode(), Operands)) {
        hide(I, Operands);
        Changed = true;
      }
    }
  }
  return Changed;
}

bool release(Module &M) {
  bool Changed = false;
  for (Function &F : M) {
    if (!F.isDeclaration() || !isPseudoIntrinsic(F))
      continue;
    for (User *U : make_early_inc_range(F.users()))
      if (unsigned Opcode = hiddenOpcode(U))
        reveal(*cast<CallInst>(U), Opcode);
    Changed = true;
  }
  eraseUnusedPseudoIntrinsics(M);
  return Changed;
}

} // namespace modfold
