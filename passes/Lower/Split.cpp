// Visits each instruction after its operands and writes its words before it.
// The wide originals are deleted at the end.

#include "modfold/Lower/Split.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/RunTime/Procedures.h"
#include "modfold/Lower/Storage.h"
#include "modfold/Target/Carryless.h"
#include "modfold/Target/VectorUnit.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstVisitor.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {
namespace {

/// How many low bits of \p I matter, as far as a short search can tell.
unsigned neededBits(Instruction &I, SmallPtrSetImpl<Instruction *> &Seen) {
  constexpr unsigned SearchLimit = 16;
  if (Seen.size() > SearchLimit)
    return widthOf(&I);
  unsigned Needed = 1;
  if (!Seen.insert(&I).second)
    return Needed;
  for (User *U : I.users()) {
    auto *Next = cast<Instruction>(U);
    const APInt *Mask = nullptr;
    if (match(Next, m_And(m_Value(), m_APInt(Mask))))
      Needed = std::max(Needed, Mask->getActiveBits());
    else if (!Next->hasPoisonGeneratingFlags() &&
             (isa<TruncInst, PHINode>(Next) || Next->isBitwiseLogicOp()))
      Needed = std::max(Needed, neededBits(*Next, Seen));
    else
      Needed = std::max(Needed, widthOf(isa<TruncInst>(Next) ? Next : &I));
  }
  return std::min(Needed, widthOf(&I));
}

/// The select that makes a conditional swap with \p I, if it follows closely.
SelectInst *mirrorOf(SelectInst &I) {
  Instruction *Next = I.getNextNode();
  for (unsigned Tries = 8; Next && Tries--; Next = Next->getNextNode())
    if (match(Next, m_Select(m_Specific(I.getCondition()),
                             m_Specific(I.getFalseValue()),
                             m_Specific(I.getTrueValue()))))
      return cast<SelectInst>(Next);
  return nullptr;
}

/// The kernel calls, and the wide code that values travel through to or from
/// them. Without secrets, LLVM does the rest as well or better.
SetVector<Instruction *> findNearKernels(Function &F) {
  SetVector<Instruction *> Near;
  for (Instruction &I : instructions(F))
    if (isKernel(&I) || Procedure::of(&I))
      Near.insert(&I);
  auto Reach = [&](Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    if (I && !(I->isShift() && !isa<Constant>(I->getOperand(1))))
      Near.insert(I);
  };
  for (unsigned Next = 0; Next < Near.size(); ++Next) {
    Instruction *I = Near[Next];
    for_each(make_filter_range(I->operand_values(), isWide), Reach);
    if (isWide(I) || isPartOfWord(I))
      for_each(I->users(), Reach);
  }
  return Near;
}

/// Each visit returns the instruction's pieces, or none to leave it whole.
class Splitter : public InstVisitor<Splitter, WordValues> {
public:
  Splitter(Function &F, KernelLibrary &Library, const CallSet &Outlined,
           unsigned VectorBits)
      : DL(F.getParent()->getDataLayout()), Library(Library),
        Outlined(Outlined), IsPublic(modeOf(F) == Mode::VariableTime),
        B(F.getContext(), ConstantFolder(),
          {[this](Instruction *I) { Made.emplace_back(I); }}),
        W(B, Target::of(F), &Library.helpers()),
        Values(F, W, Outlined, VectorBits) {}

  void run(Function &F) {
    SmallVector<Instruction *> Order;
    SetVector<Instruction *> Near;
    // LLVM would shift a wide value through the stack, which a GPU cannot
    // afford.
    bool SplitsAll = !IsPublic || !W.T.inliningLimits().AllowsCalls;
    if (!SplitsAll)
      Near = findNearKernels(F);
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
      for (Instruction &I : *Block)
        if (needsLowering(I) && (SplitsAll || Near.contains(&I)))
          Order.push_back(&I);
    for (Instruction *I : Order)
      lower(*I);
    for (auto &[Phi, Parts] : Phis)
      connect(*Phi, Parts);
    removeOriginals();
  }

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
  WordValues visitInstruction(Instruction &) { return {}; }

  WordValues visitPHINode(PHINode &I) {
    // LLVM unrolls around a native sum only when it can see the recurrence.
    if (!canSplit(I) ||
        (isNative(I) && any_of(I.incoming_values(), IsaPred<AddOperator>)))
      return {};
    WordValues Parts;
    for (Type *Ty : Values.pieceTypes(&I))
      Parts.push_back(B.CreatePHI(Ty, I.getNumIncomingValues()));
    Phis.emplace_back(&I, Parts);
    B.SetInsertPoint(I.getParent(), I.getParent()->getFirstInsertionPt());
    return Parts;
  }

  WordValues visitLoadInst(LoadInst &I) {
    if (!I.isSimple())
      return {};
    if (Values.readInPlace(I)) {
      Originals.insert(&I);
      return {};
    }
    WordValues X;
    for (auto [Ty, Offset] : layout(&I)) {
      LoadInst *Piece =
          B.CreateAlignedLoad(Ty, offset(I.getPointerOperand(), Offset),
                              commonAlignment(I.getAlign(), Offset));
      Piece->setAAMetadata(I.getAAMetadata());
      X.push_back(Ty->isVectorTy() ? Piece : B.CreateZExt(Piece, W.Word));
    }
    return Values.isScan(&I) ? X : W.resize(X, widthOf(&I));
  }

  WordValues visitStoreInst(StoreInst &I) {
    if (!I.isSimple())
      return {};
    Value *V = I.getValueOperand();
    WordValues X = fillsPieces(V) ? Values.pieces(V, V) : Values.words(V);
    for (auto [Piece, Place] : zip_equal(X, layout(V)))
      B.CreateAlignedStore(B.CreateTrunc(Piece, Place.first),
                           offset(I.getPointerOperand(), Place.second),
                           commonAlignment(I.getAlign(), Place.second))
          ->setAAMetadata(I.getAAMetadata());
    Originals.insert(&I);
    return {};
  }

  WordValues visitZExtInst(ZExtInst &I) {
    WordValues X = operand(I, 0);
    if (!Values.isScan(&I))
      X.resize(W.count(widthOf(&I)), W.Zero);
    return X;
  }

  WordValues visitSExtInst(SExtInst &I) {
    unsigned From = widthOf(I.getOperand(0));
    if (From == 1)
      return W.resize(
          WordValues(W.count(widthOf(&I)), W.T.mask(B, I.getOperand(0))),
          widthOf(&I));
    if (isNative(I))
      return {};
    return W.signExtend(operand(I, 0), From, widthOf(&I));
  }

  WordValues visitTruncInst(TruncInst &I) {
    WordValues X = operand(I, 0);
    X.truncate(Values.pieceTypes(&I).size());
    return clip(X, I);
  }

  WordValues visitFreezeInst(FreezeInst &I) { return clip(frozen(I, 0), I); }

  WordValues visitBinaryOperator(BinaryOperator &I) {
    if (I.isShift())
      return shift(I);
    // Such a product is left only where the checker rejected its kernel.
    if (I.getOpcode() == Instruction::Mul && !isNative(I)) {
      WordValues X = operand(I, 0), Y = operand(I, 1);
      return W.resize(W.multiply(X, Y), widthOf(&I));
    }
    bool Adds = I.getOpcode() == Instruction::Add;
    bool Carries = Adds || I.getOpcode() == Instruction::Sub;
    if (Carries ? isNative(I) : !I.isBitwiseLogicOp())
      return {};
    WordValues X = operand(I, 0), Y = operand(I, 1);
    if (Carries)
      return W.resize(Adds ? W.add(X, Y) : W.subtract(X, Y), widthOf(&I));
    for (auto [A, C] : zip_equal(X, Y))
      A = W.bitwise(I.getOpcode(), A, C);
    return X;
  }

  WordValues visitICmpInst(ICmpInst &I) {
    WordValues X = operand(I, 0), Y = operand(I, 1);
    replace(I, W.compare(I.getPredicate(), X, Y, widthOf(I.getOperand(0))));
    return {};
  }

  WordValues visitSelectInst(SelectInst &I) {
    if (auto Found = Mirrored.find(&I); Found != Mirrored.end())
      return Found->second;
    if (Outlined.contains(&I))
      return callSelect(I);
    if (Values.isScan(&I))
      return blend(I.getCondition(), frozen(I, 1), frozen(I, 2));
    WordValues X = operand(I, 1), Y = operand(I, 2);
    unsigned Count = X.size();
    while (Count && X[Count - 1] == Y[Count - 1])
      --Count;
    WordValues Set(ArrayRef<Value *>(X).take_front(Count));
    WordValues Clear(ArrayRef<Value *>(Y).take_front(Count));
    SelectInst *Mirror = mirrorOf(I);
    if (Mirror && !Values.isScan(Mirror) && !Outlined.contains(Mirror)) {
      Set.append(Y.begin(), Y.begin() + Count);
      Clear.append(X.begin(), X.begin() + Count);
    }
    if (!Count)
      return X;
    WordValues Chosen = W.T.selectApart(B, I.getCondition(), Set, Clear);
    copy(ArrayRef(Chosen).take_front(Count), X.begin());
    if (Chosen.size() > Count) {
      copy(ArrayRef(Chosen).drop_front(Count), Y.begin());
      Mirrored[Mirror] = Y;
    }
    return X;
  }

  WordValues visitIntrinsicInst(IntrinsicInst &I) {
    Intrinsic::ID ID = I.getIntrinsicID();
    if (ID != Intrinsic::bswap && ID != Intrinsic::bitreverse &&
        ID != Intrinsic::ctpop)
      return {};
    WordValues X = operand(I, 0);
    for (Value *&Word : X)
      Word = B.CreateUnaryIntrinsic(ID, Word);
    if (Values.isScan(&I))
      return WordValues(map_range(reverse(X), [&](Value *Piece) {
        return B.CreateVectorReverse(Piece);
      }));
    if (ID != Intrinsic::ctpop)
      return W.shiftRight(WordValues(reverse(X)),
                          X.size() * W.Bits - widthOf(&I), W.Zero);
    Value *Total = X.pop_back_val();
    for (Value *Word : X)
      Total = B.CreateAdd(Total, Word);
    return W.resize(Total, widthOf(&I));
  }

  WordValues visitCallInst(CallInst &I) {
    std::optional<Procedure> Called = Procedure::of(&I);
    if (!Called && !isKernel(&I))
      return {};
    if (Values.isScan(&I))
      return foldPieces(I);
    const Kernel *K = Called ? nullptr : &Library.kernel(I);
    assert((Called || !K->Flaw) && "a rejected kernel is never emitted");
    auto LengthOf = [&](const Use &U) {
      return K ? K->Code.Operands[U.getOperandNo()].size()
               : Called->Words[U.getOperandNo()];
    };
    if (!Outlined.contains(&I)) {
      SmallVector<WordValues> Operands;
      for (Use &U : I.args())
        Operands.emplace_back(hideBits(Values.words(U)))
            .resize(LengthOf(U), W.Zero);
      WordValues Result =
          K ? K->emit(B, W.T, Operands) : Called->emit(W, Operands);
      Result.resize(W.count(widthOf(&I)), W.Zero);
      return Result;
    }
    SmallVector<Value *> Arrays = {Values.defineInMemory(I)};
    for (Use &U : I.args())
      Arrays.push_back(Values.array(U, LengthOf(U)));
    B.CreateCall(K ? Library.outlined(I, typeFor(Arrays))
                   : Called->outlined(I, typeFor(Arrays), Library),
                 Arrays);
    Originals.insert(&I);
    return {};
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

private:
  void lower(Instruction &I) {
    B.SetInsertPoint(&I);
    if (WordValues X = visit(I); !X.empty()) {
      Values.define(I, hideBits(std::move(X)));
      Originals.insert(&I);
    }
    Values.release(I);
  }

  WordValues hideBits(WordValues X) {
    for (Value *&Piece : X)
      if (!IsPublic && mayBecomeCondition(Piece))
        Piece = W.hide(Piece);
    return X;
  }

  /// LLVM turns arithmetic on a word that it knows to be 0, 1 or -1 into
  /// selects.
  bool mayBecomeCondition(Value *Piece) const {
    return Piece->getType() == W.Word && !isa<PHINode>(Piece) &&
           ComputeNumSignBits(Piece, DL) + 1 >= W.Bits;
  }

  bool isNative(Instruction &I) const { return widthOf(&I) <= nativeBits(W.T); }

  WordValues operand(Instruction &I, unsigned Index) {
    return Values.pieces(I.getOperand(Index), &I);
  }

  /// Clears the bits of the last piece that lie outside the type of \p I.
  WordValues clip(WordValues X, Instruction &I) {
    if (!fillsPieces(&I)) {
      Value *Ones = Constant::getAllOnesValue(I.getType());
      X.back() = B.CreateAnd(X.back(), Values.pieces(Ones, &I).back());
    }
    return X;
  }

  WordValues frozen(Instruction &I, unsigned Index) {
    WordValues X = operand(I, Index);
    for (Value *&Piece : X)
      if (!isa<Constant>(Piece) || isa<UndefValue>(Piece))
        Piece = B.CreateFreeze(Piece);
    return X;
  }

  WordValues shift(BinaryOperator &I) {
    unsigned Width = widthOf(&I);
    auto *Fixed = dyn_cast<ConstantInt>(I.getOperand(1));
    // What is left of the top bit is a mask or a condition, and must be hidden.
    if (Fixed && isNative(I) && Fixed->getValue() != Width - 1)
      return {};
    WordValues X = operand(I, 0);
    unsigned Distance = Fixed ? Fixed->getLimitedValue(Width - 1) : 0;
    Value *Amount = operand(I, 1).front(), *Fill = W.Zero;
    if (I.getOpcode() == Instruction::Shl)
      return W.resize(Fixed ? W.shiftLeft(X, Distance) : W.shiftLeft(X, Amount),
                      Width);
    if (I.getOpcode() == Instruction::AShr) {
      X = W.signExtend(X, Width, (X.size() + 1) * W.Bits);
      Fill = X.pop_back_val();
    }
    SmallPtrSet<Instruction *, 8> Seen;
    X = Fixed ? W.shiftRight(X, Distance, Fill)
              : W.shiftRight(X, Amount, Fill, neededBits(I, Seen));
    return Fill == W.Zero ? X : W.resize(X, Width);
  }

  /// Runs a kernel of one pair of words on all the pairs of each piece.
  WordValues foldPieces(CallInst &I) {
    KernelSpec Each = *kernelSpec(&I);
    Each.Limit = BigInt::ones(2 * W.Bits);
    Each.OperandMax.assign(I.arg_size(), Each.Limit);
    const Kernel *K = Library.buildInLanes(*kernelNamed(Each.str()), W.T, I);
    SmallVector<WordValues> Operands(map_range(I.args(), [&](Value *V) {
      return K ? Values.pieces(V, &I) : Values.words(V);
    }));
    if (!K)
      return Values.pieces(
          W.join(
              W.resize(Library.kernel(I).emit(B, W.T, Operands), widthOf(&I)),
              widthOf(&I)),
          &I);
    WordValues Result;
    for (auto [Index, Ty] : enumerate(Values.pieceTypes(&I))) {
      SmallVector<WordValues> Pairs;
      for (const WordValues &Pieces : Operands)
        Pairs.push_back(fromPairs(B, Pieces[Index]));
      unsigned Lanes = cast<FixedVectorType>(Ty)->getNumElements() / 2;
      WordValues Both = W.T.emit(B, K->Code, Pairs, Lanes > 1 ? Lanes : 0);
      Both.resize(2, Constant::getNullValue(Pairs[0][0]->getType()));
      Result.push_back(pairUp(B, Both[0], Both[1]));
    }
    return Result;
  }

  /// Calls f(result, if true, if false, condition).
  WordValues callSelect(SelectInst &I) {
    unsigned Count = W.count(widthOf(&I));
    Value *Arguments[] = {
        Values.defineInMemory(I), Values.array(I.getTrueValue(), Count),
        Values.array(I.getFalseValue(), Count), I.getCondition()};
    auto Define = [&](Function &F) {
      IRBuilder<> Body(BasicBlock::Create(F.getContext(), "", &F));
      WordBuilder Inner(Body, W.T);
      WordValues X = Inner.load(F.getArg(1), Count),
                 Y = Inner.load(F.getArg(2), Count);
      Inner.store(F.getArg(0), W.T.selectApart(Body, F.getArg(3), X, Y));
      Body.CreateRetVoid();
    };
    B.CreateCall(Library.helpers().get(*I.getFunction(),
                                       "select_" + Twine(Count),
                                       typeFor(Arguments), Define),
                 Arguments);
    Originals.insert(&I);
    return {};
  }

  /// A select on the pieces of a scan. Its neighbours share the mask.
  WordValues blend(Value *Condition, WordValues X, WordValues Y) {
    Value *&Mask = Masks[{Condition, B.GetInsertBlock()}];
    if (!Mask)
      Mask = W.T.mask(B, Condition);
    for (auto [A, C] : zip_equal(X, Y)) {
      auto *Vector = dyn_cast<FixedVectorType>(A->getType());
      Value *Lanes =
          Vector ? B.CreateVectorSplat(Vector->getNumElements(), Mask) : Mask;
      Value *Change = B.CreateAnd(W.bitwise(Instruction::Xor, A, C), Lanes);
      A = W.bitwise(Instruction::Xor, Change, C);
    }
    return X;
  }

  bool fillsPieces(Value *V) const { return widthOf(V) % W.Bits == 0; }

  /// The type and byte offset of each piece of \p V in the program's memory.
  SmallVector<std::pair<Type *, unsigned>> layout(Value *V) {
    SmallVector<Type *> Types = Values.pieceTypes(V);
    unsigned Size = DL.getTypeStoreSize(V->getType()), Done = 0;
    if (!fillsPieces(V)) {
      Types.assign(W.count(widthOf(V)) - 1, W.Word);
      Types.push_back(B.getIntNTy(8 * Size - Types.size() * W.Bits));
    }
    SmallVector<std::pair<Type *, unsigned>> Places;
    for (Type *Ty : Types) {
      unsigned Bytes = DL.getTypeStoreSize(Ty);
      Places.emplace_back(Ty, DL.isBigEndian() ? Size - Done - Bytes : Done);
      Done += Bytes;
    }
    return Places;
  }

  Value *offset(Value *Pointer, unsigned Bytes) {
    return Bytes ? B.CreateConstInBoundsGEP1_32(B.getInt8Ty(), Pointer, Bytes)
                 : Pointer;
  }

  void connect(PHINode &Phi, ArrayRef<Value *> Parts) {
    // A switch may have several edges to one block, and they must agree.
    SmallDenseMap<BasicBlock *, WordValues> Incoming;
    for (auto [From, V] : zip_equal(Phi.blocks(), Phi.incoming_values())) {
      WordValues &X = Incoming[From];
      B.SetInsertPoint(From->getTerminator());
      if (X.empty())
        X = Values.pieces(V, &Phi);
      for (auto [Part, Piece] : zip_equal(Parts, X))
        cast<PHINode>(Part)->addIncoming(Piece, From);
    }
  }

  void replace(Instruction &I, Value *New) {
    I.replaceAllUsesWith(New);
    Originals.insert(&I);
  }

  void removeOriginals() {
    auto IsKept = [&](User *U) {
      return !Originals.contains(cast<Instruction>(U));
    };
    for (Instruction *I : Originals)
      if (any_of(I->users(), IsKept)) {
        B.SetInsertPoint(I);
        if (isa<PHINode>(I))
          B.SetInsertPoint(I->getParent()->getFirstInsertionPt());
        I->replaceAllUsesWith(W.join(Values.wordsAtDefinition(I), widthOf(I)));
      }
    for (Instruction *I : Originals)
      I->dropAllReferences();
    for (Instruction *I : Originals)
      I->eraseFromParent();
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(Made);
  }

  const DataLayout &DL;
  KernelLibrary &Library;
  const CallSet &Outlined;
  bool IsPublic;
  SmallVector<WeakTrackingVH> Made;
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> B;
  WordBuilder W;
  Storage Values;
  SetVector<Instruction *> Originals;
  SmallVector<std::pair<PHINode *, WordValues>> Phis;
  DenseMap<SelectInst *, WordValues> Mirrored;
  DenseMap<std::pair<Value *, BasicBlock *>, Value *> Masks;
};

} // namespace

bool canSplit(const PHINode &Phi) {
  for (auto [From, V] : zip_equal(Phi.blocks(), Phi.incoming_values()))
    if (V == From->getTerminator() || From->getTerminator()->isEHPad())
      return false;
  return !Phi.getParent()->getTerminator()->isEHPad();
}

void splitWideValues(Function &F, KernelLibrary &Library,
                     FunctionAnalysisManager &AM) {
  assert(modeOf(F) != Mode::Off && "a function that is off is left alone");
  // What a loop leaves to a call is then stored once, after the loop.
  for (Loop *L : AM.getResult<LoopAnalysis>(F))
    formLCSSARecursively(*L, AM.getResult<DominatorTreeAnalysis>(F),
                         &AM.getResult<LoopAnalysis>(F), /*SE=*/nullptr);
  unrollShortScans(F, Target::of(F).wordBits(), AM);
  CallSet Outlined = placeKernels(F, Library, AM);
  unsigned VectorBits = AM.getResult<TargetIRAnalysis>(F).getRegisterBitWidth(
      TargetTransformInfo::RGK_FixedWidthVector);
  if (any_of(instructions(F), foldsInVectors)) {
    VectorBits = 128 * carrylessLanes(F);
    if (VectorBits > 256)
      admitVectors(F, VectorBits / 64);
  }
  Splitter(F, Library, Outlined, VectorBits).run(F);
}

} // namespace modfold
