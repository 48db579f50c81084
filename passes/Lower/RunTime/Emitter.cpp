#include "modfold/Lower/RunTime/Emitter.h"
#include "modfold/IR/Certificates.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Marks.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Target/Target.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold::dynamic {

std::string Tiling::str() const {
  return (Twine(Tiles) + "x" + Twine(TileWords)).str();
}

/// The calls, loads and stores that reach \p Array.
static SmallVector<Instruction *> accessesOf(AllocaInst &Array) {
  SmallVector<Instruction *> Accesses, Addresses = {&Array};
  while (!Addresses.empty())
    for (User *U : Addresses.pop_back_val()->users())
      (isa<GetElementPtrInst>(U) ? Addresses : Accesses)
          .push_back(cast<Instruction>(U));
  return Accesses;
}

void Frame::markLifetimes() {
  // A write dominates every read, so an array that one block has to itself
  // holds nothing on entry to that block.
  SmallVector<std::tuple<AllocaInst *, Instruction *, Instruction *>> Spans;
  for (AllocaInst *Array : Arrays) {
    SmallVector<Instruction *> Accesses = accessesOf(*Array);
    auto BlockOf = [](Instruction *I) { return I->getParent(); };
    if (Accesses.empty() || !all_equal(map_range(Accesses, BlockOf)))
      continue;
    auto [First, Last] =
        std::minmax_element(Accesses.begin(), Accesses.end(),
                            std::mem_fn(&Instruction::comesBefore));
    Spans.push_back({Array, *First, *Last});
  }
  // An insertion renumbers the block at its next comparison, so these come
  // last.
  for (auto [Array, First, Last] : Spans) {
    IRBuilder<>(First).CreateLifetimeStart(Array);
    IRBuilder<>(Last->getNextNode()).CreateLifetimeEnd(Array);
  }
}

Value *stripZeroExtensions(Value *V) {
  if (!isa<ZExtInst, TruncInst>(V))
    return V;
  Value *Source = stripZeroExtensions(cast<CastInst>(V)->getOperand(0));
  return widthOf(Source) <= widthOf(V) ? Source : V;
}

Value *narrow(Emitter &B, Value *V) {
  V = stripZeroExtensions(V);
  unsigned Bits = activeBits(V, B.function().getDataLayout());
  return B.CreateTrunc(V, B.getIntNTy(Bits));
}

Emitter::Emitter(Frame &Owner, Instruction *Before)
    : IRBuilder(Before), WordBits(Owner.T.wordBits()), Owner(Owner) {}

unsigned Emitter::wordsOf(const Value *V) const {
  return divideCeil(widthOf(V), WordBits);
}

Value *Emitter::number(const BigInt &X, unsigned Words) {
  return constantOf(wordsTy(Words), X);
}

Value *Emitter::slice(Value *V, unsigned FirstWord, unsigned Words) {
  return fit(FirstWord ? CreateLShr(V, FirstWord * WordBits) : V, Words);
}

Value *Emitter::join(Value *Low, Value *High) {
  unsigned Words = wordsOf(Low) + wordsOf(High);
  Value *Shifted = CreateShl(fit(High, Words), wordsOf(Low) * WordBits);
  return CreateOr(Shifted, fit(Low, Words));
}

Value *Emitter::bit(Value *V, unsigned Position) {
  return CreateTrunc(CreateLShr(V, Position), getInt1Ty());
}

Value *Emitter::disclose(Value *V) {
  return hasMarks(*function().getParent()) ? certify(*this, V) : V;
}

/// The lowering keeps a comparison or a select of several words free of
/// branches only if it is wide.
unsigned Emitter::branchFreeWords(const Value *V) const {
  unsigned Words = wordsOf(V);
  return Words == 1 ? 1 : std::max(Words, NarrowBits / WordBits + 1);
}

Value *Emitter::shift(Instruction::BinaryOps Direction, Value *V,
                      Value *Amount) {
  unsigned Words = branchFreeWords(V);
  Value *Whole = fit(V, Words);
  return CreateTrunc(CreateBinOp(Direction, Whole, fit(Amount, Words)),
                     V->getType());
}

Value *Emitter::less(Value *X, Value *Y) {
  assert(wordsOf(Y) <= wordsOf(X) && "Y would be truncated");
  // Some processors branch even to compare two words.
  unsigned Words =
      std::max(wordsOf(X), NarrowBits / WordBits + (WordBits < NarrowBits));
  Value *Left = fit(X, Words);
  return CreateICmpULT(Left, fit(Y, Words));
}

Value *Emitter::choose(Value *Bit, Value *IfSet, Value *IfClear) {
  assert(wordsOf(IfClear) <= wordsOf(IfSet) && "IfClear would be truncated");
  if (auto *Known = dyn_cast<ConstantInt>(Bit))
    return Known->isOne() ? IfSet : IfClear;
  unsigned Words = branchFreeWords(IfSet);
  Value *Set = fit(IfSet, Words), *Clear = fit(IfClear, Words);
  Value *Chosen = Words == 1 ? target().select(*this, Bit, Set, Clear).front()
                             : CreateSelect(Bit, Set, Clear);
  return CreateTrunc(Chosen, IfSet->getType());
}

Value *Emitter::kernel(unsigned Words, ArrayRef<Term> Terms,
                       ArrayRef<Value *> Operands) {
  SmallVector<BigInt> Max, Constants;
  for (Value *Operand : Operands) {
    Max.push_back(BigInt::ones(widthOf(Operand)));
    if (std::optional<BigInt> Constant = constantValue(Operand))
      Constants.push_back(*Constant);
  }
  KernelSpec Spec = KernelSpec::plain(Words * WordBits, Max, Terms);
  if (Constants.size() == Operands.size())
    return number(Spec.evaluate(Constants), Words);
  CallInst *Step = createKernel(*this, Spec, Operands);
  Step->addFnAttr(Attribute::get(Context, InnerStep));
  return Step;
}

Value *Emitter::multiply(unsigned Words, Value *X, Value *Y,
                         ArrayRef<Value *> Addends) {
  Values Operands = {X};
  if (Y != X)
    Operands.push_back(Y);
  SmallVector<Term> Terms = {{1, {0, Y != X}}};
  for (Value *Addend : Addends) {
    Terms.push_back({1, {unsigned(Operands.size())}});
    Operands.push_back(Addend);
  }
  return kernel(Words, Terms, Operands);
}

std::pair<Value *, Value *> Emitter::addSigned(int Sign, Value *X, Value *Y,
                                               Value *Carry) {
  unsigned Words = wordsOf(X);
  Value *Sum = Carry ? kernel(Words + 1, {{1, {0}}, {Sign, {1}}, {Sign, {2}}},
                              {X, Y, Carry})
                     : kernel(Words + 1, {{1, {0}}, {Sign, {1}}}, {X, Y});
  return {fit(Sum, Words), bit(Sum, Words * WordBits)};
}

std::pair<Value *, Value *> Emitter::add(Value *X, Value *Y, Value *Carry) {
  return addSigned(1, X, Y, Carry);
}

std::pair<Value *, Value *> Emitter::subtract(Value *X, Value *Y,
                                              Value *Borrow) {
  return addSigned(-1, X, Y, Borrow);
}

Value *Emitter::divideCount(Value *Count, unsigned By) {
  // Exact while (Count + By) * By is below 2^Scale. The product fits 32 bits
  // for any count of words, and for a count of bits divided into limbs.
  constexpr unsigned Scale = 21;
  Value *Scaled = CreateMul(CreateAdd(Count, number(By - 1)),
                            number(divideCeil(1U << Scale, By)));
  return CreateLShr(Scaled, Scale);
}

bool Emitter::isBigEndian() const {
  return Owner.F.getDataLayout().isBigEndian();
}

Value *Emitter::at(Value *Array, Value *Index, unsigned Stride) {
  Type *Element = ArrayType::get(wordsTy(1), Stride);
  return CreateGEP(Element, Array, isBigEndian() ? CreateNeg(Index) : Index);
}

Value *Emitter::lowestAddress(Value *Array, unsigned Words) {
  return isBigEndian() ? at(Array, Words) : Array;
}

Value *Emitter::load(Value *Array, unsigned Words) {
  return CreateAlignedLoad(wordsTy(Words), lowestAddress(Array, Words),
                           Align(WordBits / 8));
}

void Emitter::store(Value *Array, Value *V) {
  CreateAlignedStore(V, lowestAddress(Array, wordsOf(V)), Align(WordBits / 8));
}

void Emitter::clear(Value *Array, Value *Begin, Value *End, unsigned Stride) {
  loop(Begin, End,
       [&](Value *I) { store(at(Array, I, Stride), number(0, Stride)); });
}

Value *Emitter::allocate(unsigned Words) {
  BasicBlock &Entry = Owner.F.getEntryBlock();
  IRBuilder<> B(&Entry, Entry.begin());
  AllocaInst *Storage = B.CreateAlloca(ArrayType::get(wordsTy(1), Words));
  Owner.Arrays.push_back(Storage);
  return isBigEndian() ? B.CreateConstGEP1_32(wordsTy(1), Storage, Words)
                       : Storage;
}

Value *Emitter::constantArray(Constant *C) {
  auto *Global = new GlobalVariable(
      *Owner.F.getParent(), C->getType(), /*isConstant=*/true,
      GlobalValue::PrivateLinkage, C, "modfold_constant");
  Global->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  Global->setAlignment(Align(WordBits / 8));
  return isBigEndian() ? CreateConstGEP1_32(wordsTy(1), Global, wordsOf(C))
                       : Global;
}

Value *Emitter::arrayOf(Value *V, unsigned Words) {
  V = stripZeroExtensions(V);
  if (Frame::Home Home = Owner.Homes.lookup(V); Home.Words >= Words)
    return Home.Array;
  if (isa<ConstantInt>(V)) {
    Value *Array = constantArray(cast<Constant>(fit(V, Words)));
    Owner.Homes[V] = {Array, Words};
    return Array;
  }

  // Stored as soon as it exists, a value needs no registers across calls.
  Value *Array = allocate(Words);
  auto *Definition = cast<Instruction>(isa<Instruction>(V) ? V : Array);
  InsertPointGuard Guard(*this);
  if (!Definition->isTerminator()) {
    moveTo(*this, &**Definition->getInsertionPointAfterDef());
    Owner.Homes[V] = {Array, Words};
  }
  store(Array, fit(V, Words));
  return Array;
}

Value *Emitter::result(Value *Array, unsigned Words, unsigned Bits) {
  Value *V =
      CreateTrunc(load(Array, divideCeil(Bits, WordBits)), getIntNTy(Bits));
  Owner.Homes[V] = {Array, Words};
  return V;
}

Values Emitter::loop(Value *Begin, Value *End, Values State,
                     function_ref<void(Value *, Values &)> Body) {
  if (Begin == End)
    return State;
  if (isa<Constant>(Begin) && End == CreateAdd(Begin, number(1))) {
    Body(Begin, State);
    return State;
  }

  return emitLoop(*this, Begin, End, State, [&](Value *Index, Values Next) {
    Body(Index, Next);
    return Next;
  });
}

void Emitter::loop(Value *Begin, Value *End, function_ref<void(Value *)> Body) {
  loop(Begin, End, {}, [&](Value *Index, Values &) { Body(Index); });
}

Value *Emitter::branch(Value *Condition, function_ref<Value *()> Likely,
                       function_ref<Value *()> Unlikely) {
  if (auto *Known = dyn_cast<ConstantInt>(Condition))
    return Known->isOne() ? Likely() : Unlikely();

  BasicBlock *Head = GetInsertBlock();
  BasicBlock *Exit = Head->splitBasicBlock(GetInsertPoint(), "join");
  Head->getTerminator()->eraseFromParent();
  SetInsertPoint(Head);
  auto *Then = BasicBlock::Create(Context, "then", &Owner.F, Exit);
  auto *Else = BasicBlock::Create(Context, "else", &Owner.F, Exit);
  CreateCondBr(Condition, Then, Else,
               MDBuilder(Context).createBranchWeights(15, 1));
  auto Fill = [&](BasicBlock *Block, function_ref<Value *()> Arm) {
    SetInsertPoint(Block);
    moveTo(*this, CreateBr(Exit));
    Value *Result = Arm();
    return std::pair(Result, GetInsertBlock());
  };
  auto [IfTrue, FromThen] = Fill(Then, Likely);
  auto [IfFalse, FromElse] = Fill(Else, Unlikely);
  moveTo(*this, &Exit->front());
  if (!IfTrue)
    return nullptr;
  PHINode *Phi = CreatePHI(IfTrue->getType(), 2);
  Phi->addIncoming(IfTrue, FromThen);
  Phi->addIncoming(IfFalse, FromElse);
  return Phi;
}

void Emitter::when(Value *Condition, function_ref<void()> Body) {
  branch(Condition, [&] { return Body(), nullptr; }, [] { return nullptr; });
}

void Emitter::callHelper(const Twine &Name, ArrayRef<Value *> Arguments,
                         function_ref<void(Emitter &, const Values &)> Body) {
  auto Define = [&](Function &Helper) {
    // The vectorisers hurt carry chains, but tiles move to and from assembly
    // faster in vectors.
    if (!hasFeature(Helper, "adx"))
      Helper.addFnAttr(Attribute::NoImplicitFloat);
    Frame Inner(Helper, Owner.T, Owner.Shared);
    Emitter B(Inner, ReturnInst::Create(
                         Context, BasicBlock::Create(Context, "", &Helper)));
    Body(B, Values(make_pointer_range(Helper.args())));
  };
  CreateCall(Owner.Shared.get(Owner.F, Name, typeFor(Arguments), Define),
             Arguments);
}

} // namespace modfold::dynamic
