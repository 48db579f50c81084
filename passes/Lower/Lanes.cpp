#include "modfold/Lower/Lanes.h"
#include "modfold/Check/Check.h"
#include "modfold/IR/Helpers.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Target/AVX512.h"
#include "modfold/Target/Barriers.h"
#include "modfold/Target/Target.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace modfold::lanes;

namespace modfold {

namespace {

class LaneLowering {
public:
  explicit LaneLowering(LLVMContext &Context, Diagnostics &Report)
      : B(Context), Report(Report) {}
  void run(Function &F);

private:
  FixedVectorType *wordsOf(const Value *Packed) {
    return FixedVectorType::get(
        B.getInt64Ty(),
        cast<FixedVectorType>(Packed->getType())->getNumElements());
  }
  const word::Program &programOf(CallInst &Sum);
  Pack limbsOf(Value *Packed);
  Pack transpose(Value *Packed);
  Pack gather(CallInst &Call);
  Pack sum(CallInst &Call, bool Outlines);
  void lower(Instruction &I, bool Outlines);

  IRBuilder<> B;
  Diagnostics &Report;
  Helpers Outlined;
  DenseMap<const RingOp *, word::Program> Programs;
  MapVector<Value *, Pack> Packs;
};

} // namespace

static bool isLaneSum(const Instruction &I) {
  return ringOp(&I) && ringOp(&I)->Lanes;
}

static bool isLaneProduct(const Instruction &I) {
  return isLaneSum(I) && any_of(ringOp(&I)->Terms, std::mem_fn(&Term::OverR));
}

const word::Program &LaneLowering::programOf(CallInst &Sum) {
  const RingOp &Claim = *ringOp(&Sum);
  auto [Known, IsNew] = Programs.try_emplace(&Claim);
  if (!IsNew)
    return Known->second;
  // The vectoriser makes no such sum.
  MaybeKernel Kernel = buildLaneKernel(Claim);
  if (check::Flaw Flaw = Kernel ? check::checkLanes(Claim, Kernel->Code)
                                : "it has no kernel") {
    Report.error(Sum, "invalid ring IR: " + *Flaw);
    Known->second.Result.resize(Claim.Result.InLanes.Limbs.size());
    return Known->second;
  }
  return Known->second = std::move(Kernel->Code);
}

/// Turns the integers that were inserted into a pack into vectors of words.
Pack LaneLowering::transpose(Value *Packed) {
  FixedVectorType *Ty = wordsOf(Packed);
  Pack Words(Packed->getType()->getScalarSizeInBits() / 64,
             Constant::getNullValue(Ty));
  for (unsigned Lane = 0; Lane < Ty->getNumElements(); ++Lane) {
    Value *X = findScalarElement(Packed, Lane);
    if (isa<ZExtInst>(X))
      X = cast<ZExtInst>(X)->getOperand(0);
    for (auto [I, Word] : enumerate(Words))
      if (64 * I < widthOf(X) && X != Constant::getNullValue(X->getType()))
        Word = B.CreateInsertElement(
            Word,
            B.CreateZExtOrTrunc(I ? B.CreateLShr(X, 64 * I) : X,
                                B.getInt64Ty()),
            Lane);
  }
  // The arm that a select does not take may be poison.
  for (Value *&Word : Words)
    if (!isa<Constant>(Word))
      Word = B.CreateFreeze(Word);
  return Words;
}

Pack LaneLowering::limbsOf(Value *Packed) {
  return Packs.count(Packed) ? Packs[Packed] : transpose(Packed);
}

/// A choice changes only a permute's index.
Pack LaneLowering::gather(CallInst &Call) {
  // LLVM would split a permute with constant indices into several.
  Value *Indices = barrier(B, Call.getArgOperand(2), 'v');
  for (unsigned I = 3; I + 1 < Call.arg_size(); I += 2) {
    Value *Mask = Target::of(*Call.getFunction())
                      .mask(B, B.CreateFreeze(Call.getArgOperand(I)));
    Mask = B.CreateVectorSplat(wordsOf(&Call)->getNumElements(), Mask);
    Indices = B.CreateXor(
        Indices, B.CreateAnd(Mask, barrier(B, Call.getArgOperand(I + 1), 'v')));
  }
  Pack X = limbsOf(Call.getArgOperand(0)), Y = limbsOf(Call.getArgOperand(1));
  for (auto [Limb, Other] : zip(X, Y))
    Limb = permute(B, Limb, Other, Indices);
  return X;
}

Pack LaneLowering::sum(CallInst &Call, bool Outlines) {
  const word::Program &Code = programOf(Call);
  FixedVectorType *Ty = wordsOf(&Call);
  admitVectors(*Call.getFunction(), Ty->getNumElements());
  Pack Inputs;
  for (Value *Operand : Call.args())
    Inputs.append(limbsOf(Operand));
  // A product by one constant is rarely shared.
  if (!Outlines || !isLaneProduct(Call) ||
      ringOp(&Call)->Terms[0].Factors.size() == 1)
    return emitInLanes(B, Code, Inputs, Ty);

  auto Define = [&](Function &F) {
    // This convention passes and returns up to 16 vectors in registers.
    F.setCallingConv(CallingConv::X86_RegCall);
    F.addFnAttr("min-legal-vector-width", "0");
    admitVectors(F, Ty->getNumElements());
    IRBuilder<> Body(BasicBlock::Create(F.getContext(), "", &F));
    Pack Limbs =
        emitInLanes(Body, Code, Pack(make_pointer_range(F.args())), Ty);
    Body.CreateAggregateRet(Limbs.data(), Limbs.size());
  };
  Type *Result = StructType::get(B.getContext(),
                                 SmallVector<Type *>(Code.Result.size(), Ty));
  Function *Helper = Outlined.get(
      *Call.getFunction(),
      Call.arg_size() == 1 ? "lanes_square" : "lanes_multiply",
      typeFor(Inputs, Result), Define, Call.getCalledFunction()->getName());
  CallInst *Product = B.CreateCall(Helper, Inputs);
  Product->setCallingConv(Helper->getCallingConv());
  return resultsOf(B, Product);
}

void LaneLowering::lower(Instruction &I, bool Outlines) {
  B.SetInsertPoint(&I);
  Pack Limbs;
  if (isLaneSum(I)) {
    Limbs = sum(cast<CallInst>(I), Outlines);
  } else if (isGather(&I)) {
    Limbs = gather(cast<CallInst>(I));
  } else if (isa<PHINode>(I) &&
             any_of(I.operands(), [&](Value *V) { return Packs.count(V); })) {
    for (unsigned Left = I.getType()->getScalarSizeInBits() / 64; Left; --Left)
      Limbs.push_back(B.CreatePHI(wordsOf(&I), I.getNumOperands()));
  } else if (isa<ExtractElementInst>(I) && Packs.count(I.getOperand(0))) {
    Value *X = nullptr;
    for (auto [Index, Word] : enumerate(Packs[I.getOperand(0)])) {
      Value *Part = B.CreateZExt(B.CreateExtractElement(Word, I.getOperand(1)),
                                 I.getType());
      X = Index ? B.CreateOr(X, B.CreateShl(Part, 64 * Index)) : Part;
    }
    I.replaceAllUsesWith(X);
  } else {
    return;
  }
  Packs[&I] = std::move(Limbs);
}

void LaneLowering::run(Function &F) {
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    size_t Size = 0;
    for (Instruction &I : *Block)
      if (isLaneProduct(I))
        Size += programOf(cast<CallInst>(I)).Words.size();
    for (Instruction &I : *Block)
      lower(I, /*Outlines=*/Size > MaxInlined || F.hasOptSize());
  }

  SmallVector<WeakTrackingVH> Inserted;
  for (auto &[Packed, Limbs] : Packs) {
    if (auto *Phi = dyn_cast<PHINode>(Packed))
      for (auto [From, Input] : zip(Phi->blocks(), Phi->incoming_values()))
        for (auto [Limb, Next] : zip(Limbs, limbsOf(Input)))
          cast<PHINode>(Limb)->addIncoming(Next, From);
    for (Value *Operand : cast<Instruction>(Packed)->operands())
      if (isa<InsertElementInst>(Operand))
        Inserted.emplace_back(Operand);
  }
  for (Value *Packed : make_first_range(Packs))
    cast<Instruction>(Packed)->dropAllReferences();
  for (Value *Packed : make_first_range(Packs))
    cast<Instruction>(Packed)->eraseFromParent();
  Packs.clear();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Inserted);
}

void lowerLanes(Module &M, Diagnostics &Report) {
  LaneLowering Lowering(M.getContext(), Report);
  for (Function &F : functionsOf(M))
    if (any_of(instructions(F), isLaneSum))
      Lowering.run(F);
}

} // namespace modfold
