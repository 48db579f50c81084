#include "modfold/IR/Compat.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Initialisers.h"
#include "modfold/IR/Wide.h"
#include "modfold/Target/Barriers.h"
#include "modfold/Target/Targets.h"
#include "modfold/Target/X86Assembly.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace modfold::word;

namespace modfold {
namespace {

/// Calls assembly that returns \p Count words and spoils the flags.
CallInst *callBlock(IRBuilderBase &B, const Twine &Text,
                    const Twine &Constraints, unsigned Count,
                    ArrayRef<Value *> Arguments) {
  return callAssembly(B, inOwnSyntax(*B.GetInsertBlock()->getModule(), Text),
                      Constraints + "~{flags}", Arguments, B.getInt64Ty(),
                      Count);
}

/// The words X and Y, if \p Bit is the borrow of X - Y. Otherwise null.
ValuePair borrowOf(Value *Bit) {
  Value *X = nullptr, *Y = nullptr;
  if (match(Bit,
            m_ZExt(m_ExtractValue<0>(m_Intrinsic<Intrinsic::x86_subborrow_64>(
                m_Zero(), m_Value(X), m_Value(Y))))))
    return {X, Y};
  return {};
}

Value *compareAndMove(IRBuilderBase &B, ICmpInst &Test, Value *IfSet,
                      Value *IfClear) {
  // In the order of LLVM's predicates.
  constexpr StringLiteral Conditions[] = {"e",  "ne", "a",  "ae", "b",
                                          "be", "g",  "ge", "l",  "le"};
  static_assert(CmpInst::ICMP_EQ + 9 == CmpInst::ICMP_SLE);
  bool IsLong = widthOf(Test.getOperand(0)) > 32;
  auto Operand = [&](unsigned Place) {
    return B.CreateIntCast(Test.getOperand(Place), B.getIntNTy(32 << IsLong),
                           Test.isSigned());
  };
  return callBlock(B,
                   Twine(IsLong ? "cmpq" : "cmpl") + " $2, $1\n\tcmov" +
                       Conditions[Test.getPredicate() - CmpInst::ICMP_EQ] +
                       "q $3, $0",
                   "=r,r,re,r,0,", 1, {Operand(0), Operand(1), IfSet, IfClear});
}

/// A run of shrd has to queue: AMD's cores take four operations for each, and
/// Intel's take the multiplier's port.
constexpr Prices prices() {
  Prices Each;
  Each.FunnelInRun = 3;
  return Each;
}

/// Ordinary IR, with the intrinsics that reliably become adc and sbb.
class X86 : public Target {
public:
  X86(StringRef Name, Scanning Order) : Target(Name, {64, Order, prices()}) {}

  ValuePair add(IRBuilderBase &B, Value *X, Value *Y,
                Value *Carry) const override {
    return chain(B, Intrinsic::x86_addcarry_64, X, Y, Carry);
  }
  ValuePair subtract(IRBuilderBase &B, Value *X, Value *Y,
                     Value *Borrow) const override {
    return chain(B, Intrinsic::x86_subborrow_64, X, Y, Borrow);
  }
  WordValues select(IRBuilderBase &B, Value *Bit, ArrayRef<Value *> IfSet,
                    ArrayRef<Value *> IfClear) const override;

  /// A cmov needs no freeze, which would cut a carry chain.
  WordValues selectApart(IRBuilderBase &B, Value *Bit, ArrayRef<Value *> IfSet,
                         ArrayRef<Value *> IfClear) const override {
    return prefersMask(Bit, IfClear)
               ? Target::selectApart(B, Bit, IfSet, IfClear)
               : select(B, Bit, IfSet, IfClear);
  }

private:
  static bool prefersMask(Value *Bit, ArrayRef<Value *> IfClear) {
    return isa<Constant>(Bit) || all_of(IfClear, IsaPred<Constant>);
  }

  static ValuePair chain(IRBuilderBase &B, Intrinsic::ID Id, Value *X, Value *Y,
                         Value *Carry) {
    Value *Both = B.CreateIntrinsic(
        Id, ArrayRef<Type *>(), {B.CreateTrunc(Carry, B.getInt8Ty()), X, Y});
    return {B.CreateExtractValue(Both, 1),
            B.CreateZExt(B.CreateExtractValue(Both, 0), X->getType())};
  }
};

/// LLVM may turn a select into a branch, so the cmov is written out.
WordValues X86::select(IRBuilderBase &B, Value *Bit, ArrayRef<Value *> IfSet,
                       ArrayRef<Value *> IfClear) const {
  constexpr size_t WordsAtOnce = 4;
  // A mask from the middle of a word takes two shifts, which have few ports.
  Value *Word;
  const APInt *Place;
  if (IfSet.size() == 1 && isa<Constant>(IfSet[0]) &&
      match(Bit, m_And(m_LShr(m_Value(Word), m_APInt(Place)), m_One())) &&
      Word->getType()->isIntegerTy(64) && Place->ult(31))
    return {callBlock(
        B, "testl $2, ${1:k}\n\tcmovneq $3, $0", "=r,r,i,r,0,", 1,
        {Word, B.getInt32(1U << Place->getZExtValue()), IfSet[0], IfClear[0]})};
  if (prefersMask(Bit, IfClear))
    return Target::select(B, Bit, IfSet, IfClear);

  // One word is quicker to compare again than to test through a register.
  if (auto [X, Y] = borrowOf(Bit); X && IfSet.size() == 1)
    return {callBlock(B, "cmpq $2, $1\n\tcmovbq $3, $0", "=r,r,re,r,0,", 1,
                      {X, Y, IfSet[0], IfClear[0]})};

  // So is any other comparison. Its byte would wait for the rest of a register.
  if (auto *Test = dyn_cast<ICmpInst>(
          isa<ZExtInst>(Bit) ? cast<User>(Bit)->getOperand(0) : Bit);
      Test && IfSet.size() == 1 &&
      Test->getOperand(0)->getType()->isIntegerTy() &&
      widthOf(Test->getOperand(0)) <= 64)
    return {compareAndMove(B, *Test, IfSet[0], IfClear[0])};

  Value *Condition = B.CreateZExtOrTrunc(Bit, B.getInt8Ty());
  WordValues Chosen;
  for (size_t First = 0; First < IfSet.size(); First += WordsAtOnce) {
    size_t Count = std::min(WordsAtOnce, IfSet.size() - First);
    std::string Text = "testb $$1, $" + utostr(Count), Outputs, Inputs = "r,";
    SmallVector<Value *> Arguments = {Condition};
    for (size_t I = 0; I < Count; ++I) {
      Text += "\n\tcmovneq $" + utostr(Count + 1 + 2 * I) + ", $" + utostr(I);
      Outputs += "=&r,";
      Inputs += "r," + utostr(I) + ',';
      Arguments.append({IfSet[First + I], IfClear[First + I]});
    }
    Chosen.append(
        resultsOf(B, callBlock(B, Text, Outputs + Inputs, Count, Arguments)));
  }
  return Chosen;
}

class ADX : public X86 {
public:
  explicit ADX(unsigned NumRegisters)
      : X86("x86-64 with ADX", Scanning::InterleavedRows),
        NumRegisters(NumRegisters) {}

  Program represent(const Recipe &R) const override {
    Program P = X86::represent(R);
    return isWorthAssembly(P) ? P : fullRadix(R, 64, Scanning::Rows);
  }
  std::optional<Assembly> assemblyFor(const Program &P,
                                      bool IsAlone) const override {
    return isWorthAssembly(P)
               ? std::optional(x86::writeAssembly(P, NumRegisters, IsAlone))
               : std::nullopt;
  }

  WordValues emitAssembly(IRBuilderBase &B, const Program &P,
                          const Assembly &Block, ArrayRef<WordValues> Operands,
                          ArrayRef<Value *> Arrays) const override;

private:
  /// LLVM does better with short kernels, which it can mix with their
  /// neighbours.
  static bool isWorthAssembly(const Program &P) {
    constexpr int MinProducts = 4;
    BitVector Live = P.liveWords();
    return P.Result.size() > 1 && count_if(P.Operations, [&](auto &O) {
                                    return O.Op == Opcode::Multiply &&
                                           Live[O.High];
                                  }) >= MinProducts;
  }

  unsigned NumRegisters;
};

Constant *constantInMemory(Module &M, uint64_t Value) {
  Type *WordTy = Type::getInt64Ty(M.getContext());
  std::string Name = "modfold.word." + utohexstr(Value, /*LowerCase=*/true);
  if (GlobalVariable *Known = M.getNamedGlobal(Name))
    return Known;
  GlobalVariable *Global =
      addConstant(M, ConstantInt::get(WordTy, Value), Name);
  // Within reach of %rip in the medium code model too.
  Global->setCodeModel(CodeModel::Small);
  return Global;
}

/// A word that is computed nearby goes to its slot at once, so that LLVM need
/// not spill it on the way.
AllocaInst *createFrame(IRBuilderBase &B, const Assembly &Block,
                        ArrayRef<Value *> Values) {
  BasicBlock *Here = B.GetInsertBlock();
  BasicBlock &Entry = Here->getParent()->getEntryBlock();
  AllocaInst *Frame =
      IRBuilder<>(&Entry, Entry.begin())
          .CreateAlloca(ArrayType::get(B.getInt64Ty(), Block.NumSlots));
  Instruction *Start = B.CreateLifetimeStart(Frame);
  SmallVector<Instruction *> Uses = {Start};
  // The block spoils its slots, so setjmp must not return to find them filled.
  bool MayStoreEarly = !callsSetjmp(*Here->getParent());
  for (auto [W, Index] : Block.SlotsIn) {
    IRBuilderBase::InsertPointGuard Guard(B);
    auto *Source = dyn_cast<Instruction>(Values[W]);
    if (MayStoreEarly && Source && Source->getParent() == Here &&
        !isa<LoadInst, PHINode>(Source))
      B.SetInsertPoint(Source->getNextNode());
    Value *Slot = B.CreateConstGEP1_32(B.getInt64Ty(), Frame, Index);
    StoreInst *Store = B.CreateStore(Values[W], Slot);
    // The SLP vectoriser would shuffle a loop's fixed words and its new ones
    // into one vector, for the block to read them one by one.
    if (is_contained(successors(Here), Here))
      Store->setAtomic(AtomicOrdering::Unordered);
    Uses.push_back(cast<Instruction>(Slot));
  }
  Instruction *First =
      *min_element(Uses, std::mem_fn(&Instruction::comesBefore));
  if (First != Start)
    Start->moveBefore(*Here, First->getIterator());
  return Frame;
}

WordValues ADX::emitAssembly(IRBuilderBase &B, const Program &P,
                             const Assembly &Block,
                             ArrayRef<WordValues> Operands,
                             ArrayRef<Value *> Arrays) const {
  std::vector<Value *> Values = initialValues(B, P, Operands);
  Type *WordTy = B.getInt64Ty();
  Value *Frame = Block.NumSlots ? createFrame(B, Block, Values) : nullptr;

  std::string Constraints = "=&{rdx},";
  for (unsigned I = 1; I < Block.NumRegisters; ++I)
    Constraints += "=&r,";
  Constraints += Frame ? "*m," : "i,";
  SmallVector<Value *> Arguments = {Frame ? Frame : B.getInt64(0)};
  for (unsigned Operand : Block.Arrays) {
    Constraints += "*m,";
    Arguments.push_back(Arrays[Operand]);
  }
  size_t MemoryOperands = Arguments.size();
  // As memory operands these would take a register each in the large code
  // model, which a linker or a JIT may yet choose.
  for (uint64_t Value : Block.Constants) {
    Constraints += "^Ws,";
    Arguments.push_back(
        constantInMemory(*B.GetInsertBlock()->getModule(), Value));
  }
  for (auto [W, Register] : Block.RegistersIn) {
    Constraints += utostr(Register) + ',';
    Arguments.push_back(Values[W]);
  }
  bool UsesMemory = Frame || !Block.Arrays.empty();
  if (UsesMemory)
    Constraints += "~{memory},";

  CallInst *Call =
      callBlock(B, Block.Text, Constraints, Block.NumRegisters, Arguments);
  WordValues Registers = resultsOf(B, Call);
  for (size_t I : seq(MemoryOperands))
    if (Arguments[I]->getType()->isPointerTy())
      Call->addParamAttr(
          I, Attribute::get(B.getContext(), Attribute::ElementType, WordTy));
  for (auto [W, Register] : Block.RegistersOut)
    Values[W] = Registers[Register];
  for (auto [W, Index] : Block.SlotsOut)
    Values[W] =
        B.CreateLoad(WordTy, B.CreateConstGEP1_32(WordTy, Frame, Index));
  if (UsesMemory)
    Call->setMemoryEffects(MemoryEffects::argMemOnly());
  if (Frame)
    B.CreateLifetimeEnd(Frame);

  WordValues Result;
  for (Word W : P.Result)
    Result.push_back(Values[W]);
  return Result;
}

} // namespace

const Target &x86Target() {
  static const X86 Baseline("x86-64", Scanning::Rows);
  return Baseline;
}

const Target &adxTarget(bool MovesLocals) {
  // LLVM can supply 13 registers even beside a frame and a base pointer.
  static const ADX OnStack(13), BehindPointer(12);
  return MovesLocals ? BehindPointer : OnStack;
}

} // namespace modfold
