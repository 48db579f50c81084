#include "modfold/Ring/Vector/Emit.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Target/Barriers.h"
#include "modfold/Target/Target.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/EHPersonalities.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold::lanes {
namespace {

/// One vector for each limb or word.
using Pack = SmallVector<Value *, 10>;

/// Products are called when a region's would take more instructions than this.
constexpr unsigned MaxInlined = 1200;

/// Clearing and negating under masks is quicker than vpmullq, and LLVM would
/// blend if it knew \p Factor. \p Hidden keeps its opaque copy for the next
/// limb.
Value *emitMultiply(IRBuilderBase &B, Value *X, Value *Factor, Value *&Hidden) {
  auto *Known = dyn_cast<ConstantDataVector>(Factor);
  if (!Known || Known->isSplat())
    return B.CreateMul(X, Factor);
  auto Count = [&](int64_t Coefficient) -> unsigned {
    return count_if(seq<unsigned>(Known->getNumElements()), [&](unsigned I) {
      return int64_t(Known->getElementAsInteger(I)) == Coefficient;
    });
  };
  if (!Hidden)
    Hidden = barrier(B, Factor, 'v');
  Factor = Hidden;
  if (Count(-1) + Count(0) + Count(1) < Known->getNumElements())
    return B.CreateMul(X, Factor);
  Value *Zero = Constant::getNullValue(X->getType());
  if (Count(0))
    X = B.CreateSelect(B.CreateICmpEQ(Factor, Zero), Zero, X);
  if (Count(-1))
    X = B.CreateSelect(B.CreateICmpSLT(Factor, Zero), B.CreateNeg(X), X);
  return X;
}

Pack emitKernel(IRBuilderBase &B, const LaneKernel &Kernel,
                ArrayRef<Value *> Inputs, FixedVectorType *Ty) {
  bool IsZmm = Ty->getNumElements() == 8;
  std::vector<Value *> Values, Hidden(Kernel.Code.size());
  auto Emit = [&](const LaneInstruction &I) -> Value * {
    auto AddProduct = [&](Intrinsic::ID Zmm, Intrinsic::ID Ymm) {
      return B.CreateIntrinsic(Ty, IsZmm ? Zmm : Ymm,
                               {Values[I.C], Values[I.A], Values[I.B]});
    };
    switch (I.Op) {
    case LaneOp::Input:
      return Inputs[Values.size()];
    case LaneOp::Constant:
      return ConstantInt::get(Ty, I.Immediate);
    case LaneOp::Add:
      return B.CreateAdd(Values[I.A], Values[I.B]);
    case LaneOp::Multiply:
      return emitMultiply(B, Values[I.A], Values[I.B], Hidden[I.B]);
    case LaneOp::Low:
      return B.CreateAnd(Values[I.A], maskTrailingOnes<uint64_t>(I.Immediate));
    case LaneOp::High:
      return B.CreateLShr(Values[I.A], I.Immediate);
    case LaneOp::AddLowProduct:
      return AddProduct(Intrinsic::x86_avx512_vpmadd52l_uq_512,
                        Intrinsic::x86_avx512_vpmadd52l_uq_256);
    case LaneOp::AddHighProduct:
      return AddProduct(Intrinsic::x86_avx512_vpmadd52h_uq_512,
                        Intrinsic::x86_avx512_vpmadd52h_uq_256);
    }
    llvm_unreachable("unknown lane operation");
  };
  for (const LaneInstruction &I : Kernel.Code)
    Values.push_back(Emit(I));
  return Pack(
      map_range(Kernel.Outputs, [&](unsigned Limb) { return Values[Limb]; }));
}

/// Keeps LLVM from splitting the vectors, or spilling them across cache lines.
void admitVectors(Function &F, unsigned Lanes) {
  AttributeFuncs::updateMinLegalVectorWidthAttr(F, 64 * Lanes);
  Align Needed = std::max(F.getFnStackAlign().valueOrOne(), Align(8 * Lanes));
  F.addFnAttr(Attribute::getWithStackAlignment(F.getContext(), Needed));
}

class Emitter {
public:
  Emitter(const Plan &P, const Region &R, SpecCache &Specs, Helpers &Outlined)
      : P(P), R(R), Specs(Specs), Outlined(Outlined), F(*R.Block->getParent()),
        B(F.getContext()), Ty(FixedVectorType::get(B.getInt64Ty(), P.Lanes)) {}

  void run();

private:
  Constant *vectorOf(ArrayRef<uint64_t> Lanes) const {
    return ConstantDataVector::get(F.getContext(), Lanes);
  }
  Pack words(const PackStep &Step);
  Value *indices(const Gather &G);
  Pack summands(const PackStep &Step);
  Function *outline(const LaneKernel &Kernel, ArrayRef<Value *> Inputs);
  Pack multiply(const PackStep &Step);
  void leave(const PackStep &Step, const Pack &Words);
  Pack emit(const PackStep &Step);

  const Plan &P;
  const Region &R;
  SpecCache &Specs;
  Helpers &Outlined;
  Function &F;
  IRBuilder<> B;
  FixedVectorType *Ty;
  bool Outlines = false;
  std::vector<Pack> Packs;
  SmallVector<std::pair<Value *, Value *>> Replacements;
};

/// Transposes integers into vectors of words.
Pack Emitter::words(const PackStep &Step) {
  Pack Words(Step.Kernel->Operands[0].Limbs.size(), Constant::getNullValue(Ty));
  for (auto [Lane, X] : enumerate(Step.Values)) {
    if (!X || isa<UndefValue>(X))
      continue;
    for (auto [I, Word] : enumerate(Words))
      if (64 * I < widthOf(X)) {
        Value *Shifted = I ? B.CreateLShr(X, 64 * I) : X;
        Word = B.CreateInsertElement(
            Word, B.CreateZExtOrTrunc(Shifted, B.getInt64Ty()), Lane);
      }
  }
  // The arm that a select does not take may be poison.
  for (Value *&Word : Words)
    if (!isa<Constant>(Word))
      Word = B.CreateFreeze(Word);
  return Words;
}

/// A choice changes a permute's index, and a permute takes the same time for
/// any index. Null if every number stays in its lane.
Value *Emitter::indices(const Gather &G) {
  SmallVector<uint64_t, 8> IfFalse;
  MapVector<Value *, SmallVector<uint64_t, 8>> Changes;
  for (auto [Lane, Picked] : enumerate(G.Picks)) {
    IfFalse.push_back(Picked.Index);
    if (Picked.Condition) {
      Changes[Picked.Condition].resize(P.Lanes);
      Changes[Picked.Condition][Lane] = Picked.Index ^ Picked.IndexIfTrue;
    }
  }
  if (Changes.empty() && equal(IfFalse, seq<uint64_t>(P.Lanes)))
    return nullptr;
  // LLVM would split a permute with constant indices into several.
  Value *Indices = barrier(B, vectorOf(IfFalse), 'v');
  for (const auto &[Condition, Change] : Changes) {
    Value *Mask = Target::of(F).mask(B, B.CreateFreeze(Condition));
    Mask = B.CreateVectorSplat(P.Lanes, B.CreateSExt(Mask, B.getInt64Ty()));
    Indices = B.CreateXor(Indices,
                          B.CreateAnd(Mask, barrier(B, vectorOf(Change), 'v')));
  }
  return Indices;
}

Pack Emitter::summands(const PackStep &Step) {
  bool IsZmm = P.Lanes == 8;
  Pack Inputs;
  for (const Gather &G : Step.Gathers) {
    Inputs.push_back(
        vectorOf(to_vector(map_range(G.Picks, [](const Pick &Lane) -> uint64_t {
          return Lane.Coefficient;
        }))));
    Value *Indices = indices(G);
    for (auto [X, Y] : zip(Packs[G.Packs.front()], Packs[G.Packs.back()])) {
      if (!Indices)
        Inputs.push_back(X);
      else if (G.Packs.size() == 1)
        Inputs.push_back(
            B.CreateIntrinsic(Ty,
                              IsZmm ? Intrinsic::x86_avx512_permvar_di_512
                                    : Intrinsic::x86_avx512_permvar_di_256,
                              {X, Indices}));
      else
        Inputs.push_back(
            B.CreateIntrinsic(Ty,
                              IsZmm ? Intrinsic::x86_avx512_vpermi2var_q_512
                                    : Intrinsic::x86_avx512_vpermi2var_q_256,
                              {X, Indices, Y}));
    }
  }
  return Inputs;
}

Function *Emitter::outline(const LaneKernel &Kernel, ArrayRef<Value *> Inputs) {
  auto Define = [&](Function &Callee) {
    // This convention passes and returns up to 16 vectors in registers.
    Callee.setCallingConv(CallingConv::X86_RegCall);
    Callee.addFnAttr("min-legal-vector-width", "0");
    admitVectors(Callee, P.Lanes);
    IRBuilder<> Body(BasicBlock::Create(F.getContext(), "", &Callee));
    Pack Limbs =
        emitKernel(Body, Kernel, Pack(make_pointer_range(Callee.args())), Ty);
    Body.CreateAggregateRet(Limbs.data(), Limbs.size());
  };
  auto *Result = StructType::get(
      F.getContext(), SmallVector<Type *>(Kernel.Outputs.size(), Ty));
  return Outlined.get(
      F, Kernel.Operands.size() == 1 ? "lanes_square" : "lanes_multiply",
      typeFor(Inputs, Result), Define,
      Kernel.Modulus.str() + " " + std::to_string(Kernel.RBits));
}

Pack Emitter::multiply(const PackStep &Step) {
  Pack Inputs;
  for (unsigned Operand : Step.Operands)
    append_range(Inputs, Packs[Operand]);
  // A kernel for one constant belongs to this plan alone.
  if (!Outlines || Step.Kernel->Terms[0].Factors.size() == 1)
    return emitKernel(B, *Step.Kernel, Inputs, Ty);
  Function *Callee = outline(*Step.Kernel, Inputs);
  CallInst *Call = B.CreateCall(Callee, Inputs);
  Call->setCallingConv(Callee->getCallingConv());
  return resultsOf(B, Call);
}

void Emitter::leave(const PackStep &Step, const Pack &Words) {
  Type *Whole = B.getIntNTy(64 * Words.size());
  for (auto [Lane, Call] : enumerate(Step.Values)) {
    B.SetCurrentDebugLocation(cast<Instruction>(Call)->getDebugLoc());
    Value *X = nullptr;
    for (auto [I, Word] : enumerate(Words)) {
      Value *Part = B.CreateZExt(B.CreateExtractElement(Word, Lane), Whole);
      X = I ? B.CreateOr(X, B.CreateShl(Part, 64 * I)) : Part;
    }
    X = createKernel(B, exitSpec(*Specs[Call], Step.Format), X);
    Replacements.emplace_back(Call, B.CreateZExtOrTrunc(X, Call->getType()));
  }
}

Pack Emitter::emit(const PackStep &Step) {
  switch (Step.Op) {
  case PackStep::Enter:
    return emitKernel(B, *Step.Kernel, words(Step), Ty);
  case PackStep::Carry: {
    Pack Phis;
    for (Value *Initial : Packs[Step.Operands.front()]) {
      PHINode *Phi = PHINode::Create(Ty, 2, "", R.Block->begin());
      Phi->addIncoming(Initial, R.Entering);
      Phis.push_back(Phi);
    }
    return Phis;
  }
  case PackStep::Combine:
    return emitKernel(B, *Step.Kernel, summands(Step), Ty);
  case PackStep::Multiply:
    return multiply(Step);
  case PackStep::Leave:
    leave(Step, emitKernel(B, *Step.Kernel, summands(Step), Ty));
    return {};
  }
  llvm_unreachable("unknown step");
}

/// A new block on the edge that leaves the loop \p Block.
BasicBlock *splitExit(BasicBlock *Block) {
  Instruction *Branch = Block->getTerminator();
  BasicBlock *Next = Branch->getSuccessor(Branch->getSuccessor(0) == Block);
  auto *Exit = BasicBlock::Create(Block->getContext(), "modfold.lanes.exit",
                                  Block->getParent(), Block->getNextNode());
  BranchInst::Create(Next, Exit)->setDebugLoc(Branch->getDebugLoc());
  Next->replacePhiUsesWith(Block, Exit);
  Branch->replaceSuccessorWith(Next, Exit);
  return Exit;
}

void Emitter::run() {
  unsigned Size = 0;
  for (const PackStep &Step : P.Steps)
    if (Step.Op == PackStep::Multiply)
      Size += Step.Kernel->Code.size();
  // In a Windows exception handler, a call would have to name its funclet.
  bool HasFunclets =
      F.hasPersonalityFn() &&
      isScopedEHPersonality(classifyEHPersonality(F.getPersonalityFn()));
  Outlines = (Size > MaxInlined || F.hasOptSize()) && !HasFunclets;
  admitVectors(F, P.Lanes);

  Instruction *Places[] = {nullptr, R.Last->getNextNode(), nullptr};
  if (R.Entering) {
    Places[PackStep::BeforeLoop] = R.Entering->getTerminator();
    Places[PackStep::AfterLoop] = splitExit(R.Block)->getTerminator();
  }
  for (const PackStep &Step : P.Steps) {
    B.SetInsertPoint(Places[Step.Where]);
    B.SetCurrentDebugLocation(R.Last->getDebugLoc());
    Packs.push_back(emit(Step));
  }
  for (auto [Step, Phis] : zip(P.Steps, Packs))
    if (Step.Op == PackStep::Carry)
      for (auto [Phi, Next] : zip(Phis, Packs[Step.Operands.back()]))
        cast<PHINode>(Phi)->addIncoming(Next, R.Block);

  for (Instruction *I : R.Postponed)
    I->moveBefore(*R.Block, Places[PackStep::InBlock]->getIterator());
  for (Instruction *I : R.AfterLoop) {
    Instruction *Place = Places[PackStep::AfterLoop];
    I->moveBefore(*Place->getParent(), Place->getIterator());
  }
  for (auto [Call, Integer] : Replacements)
    Call->replaceAllUsesWith(Integer);
  for (Instruction *I : R.Replaced)
    I->dropAllReferences();
  for (Instruction *I : R.Replaced)
    I->eraseFromParent();
}

} // namespace

void emitPlan(const Plan &P, const Region &R, SpecCache &Specs,
              Helpers &Outlined) {
  Emitter(P, R, Specs, Outlined).run();
}

} // namespace modfold::lanes
