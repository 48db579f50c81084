#include "modfold/Target/LaneMasks.h"
#include "modfold/IR/Compat.h"
#include "modfold/IR/Processor.h"
#include "modfold/Target/Target.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace modfold {

bool hasMaskedAccesses(const TargetTransformInfo &TTI, Type *Ty,
                       Align Alignment, unsigned AddressSpace) {
  return TTI.isLegalMaskedLoad(
             MODFOLD_MASKED_ACCESS(Ty, Alignment, AddressSpace)) &&
         TTI.isLegalMaskedStore(
             MODFOLD_MASKED_ACCESS(Ty, Alignment, AddressSpace));
}

/// Whether one instruction of \p Block might both compute \p V and read memory.
/// A value with several users stays in a register.
static bool mayFoldLoad(Value *V, const BasicBlock *Block, unsigned Depth = 0) {
  constexpr unsigned MaxFolded = 8;
  auto *I = dyn_cast<Instruction>(V);
  if (!I || I->getParent() != Block || isa<PHINode>(I) || Depth > MaxFolded)
    return false;
  return isa<LoadInst>(I) ||
         ((I->hasOneUse() || isa<CastInst, FreezeInst, ShuffleVectorInst>(I)) &&
          any_of(I->operands(), [&](Value *Part) {
            return mayFoldLoad(Part, Block, Depth + 1);
          }));
}

/// Whether \p I is such a choice, or a number from which the back end may make
/// one.
static bool choosesBesideLoad(Instruction &I) {
  if (!isa<SelectInst, SExtInst, ZExtInst>(I) ||
      !I.getType()->isIntOrIntVectorTy())
    return false;
  Value *Condition = I.getOperand(0);
  if (isa<Constant>(Condition) || !Condition->getType()->isVectorTy() ||
      !Condition->getType()->isIntOrIntVectorTy(1) ||
      I.getType() == Condition->getType())
    return false;
  auto HasLoad = [&](User *U) {
    return any_of(U->operands(), [&](Value *Part) {
      return Part != &I && Part != Condition &&
             mayFoldLoad(Part, cast<Instruction>(U)->getParent());
    });
  };
  return isa<SelectInst>(I) ? HasLoad(&I) : any_of(I.users(), HasLoad);
}

/// A comparison may get the mask of another that it is combined with.
static bool comparesLoad(const Use &Operand) {
  auto *I = cast<Instruction>(Operand.getUser());
  return isa<ICmpInst>(I) && Operand->getType()->isVectorTy() &&
         Operand->getType()->isIntOrIntVectorTy() &&
         hasFeature(*I->getFunction(), "avx512f") &&
         mayFoldLoad(Operand, I->getParent());
}

/// Whether \p I is a choice that may store again what it read.
static bool writesBack(Instruction &I) {
  return isa<SelectInst>(I) && any_of(I.users(), [&](User *Store) {
           return isa<StoreInst>(Store) &&
                  any_of(I.operands(), [&](Value *Old) {
                    return isa<LoadInst>(Old) &&
                           getLoadStorePointerOperand(Old) ==
                               getLoadStorePointerOperand(Store);
                  });
         });
}

bool keepChoicesOffMemory(Function &F, const TargetTransformInfo &TTI,
                          bool HasField) {
  SmallVector<Instruction *> Choices;
  SmallVector<Use *> Compared;
  for (Instruction &I : instructions(F)) {
    if (choosesBesideLoad(I) && (HasField || writesBack(I)) &&
        hasMaskedAccesses(TTI, I.getType(), Align(8)))
      Choices.push_back(&I);
    if (HasField)
      append_range(Compared, make_pointer_range(make_filter_range(
                                 I.operands(), comparesLoad)));
  }
  DenseMap<Type *, Value *> Zeros;
  auto Hide = [&](IRBuilderBase &At, Value *V) {
    auto *Ty = cast<VectorType>(V->getType());
    Value *&Zero = Zeros[Ty];
    if (!Zero) {
      IRBuilder<> B(&F.getEntryBlock(),
                    F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      const Target &T = Target::of(F);
      Zero = B.CreateVectorSplat(
          Ty->getElementCount(),
          B.CreateSExtOrTrunc(T.opaque(B, B.getIntN(T.wordBits(), 0)),
                              Ty->getElementType()));
    }
    return At.CreateXor(V, Zero);
  };
  for (Use *Operand : Compared) {
    IRBuilder<> B(cast<Instruction>(Operand->getUser()));
    Operand->set(Hide(B, *Operand));
  }
  for (Instruction *I : Choices) {
    IRBuilder<> B(I);
    Value *New = Hide(
        B, B.CreateIntCast(I->getOperand(0), I->getType(), !isa<ZExtInst>(I)));
    if (isa<SelectInst>(I)) {
      Value *IfFalse = B.CreateFreeze(I->getOperand(2));
      Value *Change = B.CreateXor(B.CreateFreeze(I->getOperand(1)), IfFalse);
      New = B.CreateXor(B.CreateAnd(Change, New), IfFalse);
    }
    I->replaceAllUsesWith(New);
    I->eraseFromParent();
  }
  return !Choices.empty() || !Compared.empty();
}

void pinConditionalLoads(Function &F, FunctionAnalysisManager &AM) {
  auto &DT = AM.getResult<DominatorTreeAnalysis>(F);
  for (Loop *L : AM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    if (!L->isInnermost() || !L->getLoopLatch() ||
        none_of(L->blocks(), [](BasicBlock *Block) {
          return any_of(*Block, IsaPred<StoreInst>);
        }))
      continue;
    for (BasicBlock *Block : L->blocks())
      for (Instruction &I : *Block)
        if (isa<LoadInst>(I) && !DT.dominates(Block, L->getLoopLatch())) {
          Value *Pinned = IRBuilder<>(I.getNextNode()).CreateFreeze(&I);
          I.replaceUsesWithIf(Pinned,
                              [&](Use &U) { return U.getUser() != Pinned; });
          // With this, the freeze would fold away.
          I.setMetadata(LLVMContext::MD_noundef, nullptr);
        }
  }
}

} // namespace modfold
