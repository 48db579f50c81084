#include "modfold/Target/Tiers.h"
#include "modfold/IR/Compat.h"
#include "modfold/IR/Helpers.h"
#include "modfold/IR/Processor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {
namespace {

/// The words in which CPUID reports features.
enum Report { Leaf1ECX, Leaf7EBX, Leaf7ECX };

struct ProcessorFeature {
  Tier From;
  StringLiteral Name;
  Report In;
  unsigned Bit;
};

} // namespace

/// This includes all that LLVM takes each feature to imply.
static constexpr ProcessorFeature Features[] = {
    {Tier::AVX2, "sse3", Leaf1ECX, 0},
    {Tier::AVX2, "pclmul", Leaf1ECX, 1},
    {Tier::AVX2, "ssse3", Leaf1ECX, 9},
    {Tier::AVX2, "sse4.1", Leaf1ECX, 19},
    {Tier::AVX2, "sse4.2", Leaf1ECX, 20},
    {Tier::AVX2, "crc32", Leaf1ECX, 20},
    {Tier::AVX2, "movbe", Leaf1ECX, 22},
    {Tier::AVX2, "popcnt", Leaf1ECX, 23},
    {Tier::AVX2, "avx", Leaf1ECX, 28},
    {Tier::AVX2, "bmi", Leaf7EBX, 3},
    {Tier::AVX2, "avx2", Leaf7EBX, 5},
    {Tier::AVX2, "bmi2", Leaf7EBX, 8},
    {Tier::AVX2, "adx", Leaf7EBX, 19},
    {Tier::AVX512, "fma", Leaf1ECX, 12},
    {Tier::AVX512, "f16c", Leaf1ECX, 29},
    {Tier::AVX512, "avx512f", Leaf7EBX, 16},
#if MODFOLD_HAS_EVEX512_FEATURE
    {Tier::AVX512, "evex512", Leaf7EBX, 16},
#endif
    {Tier::AVX512, "avx512dq", Leaf7EBX, 17},
    {Tier::AVX512, "avx512ifma", Leaf7EBX, 21},
    {Tier::AVX512, "avx512cd", Leaf7EBX, 28},
    {Tier::AVX512, "avx512bw", Leaf7EBX, 30},
    {Tier::AVX512, "avx512vl", Leaf7EBX, 31},
    {Tier::AVX512, "avx512vbmi", Leaf7ECX, 1},
    {Tier::AVX512, "avx512vbmi2", Leaf7ECX, 6},
    {Tier::AVX512, "gfni", Leaf7ECX, 8},
    {Tier::AVX512, "vpclmulqdq", Leaf7ECX, 10}};

static auto featuresUpTo(Tier T) {
  return make_filter_range(
      Features, [T](const ProcessorFeature &Each) { return Each.From <= T; });
}

StringRef nameOf(Tier T) {
  static constexpr StringLiteral Names[] = {"any x86-64", "AVX2", "AVX-512"};
  return Names[unsigned(T)];
}

StringRef suffixOf(Tier T) {
  static constexpr StringLiteral Suffixes[] = {".baseline", ".avx2", ".avx512"};
  return Suffixes[unsigned(T)];
}

bool canRaise(const Function &F, Tier T) {
  SmallVector<StringRef> Own = featuresOf(F);
  bool Lacks = false;
  for (const ProcessorFeature &Each : featuresUpTo(T)) {
    if (is_contained(Own, ("-" + Each.Name).str()))
      return false;
    Lacks |= Each.From == T && !hasFeature(F, Each.Name);
  }
  return Lacks && hasVectorRegisters(F);
}

void keepProductsApart(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    // The back end makes products of powers and of quotients too.
    if (!I.getType()->isFPOrFPVectorTy() ||
        !(isa<IntrinsicInst>(I) || I.getOpcode() == Instruction::FMul ||
          I.getOpcode() == Instruction::FDiv))
      continue;
    IRBuilder<> B(&I);
    B.setFastMathFlags(I.getFastMathFlags());
    bool HasSum = match(&I, m_Intrinsic<Intrinsic::fmuladd>());
    Value *Result = B.CreateArithmeticFence(
        HasSum ? B.CreateFMul(I.getOperand(0), I.getOperand(1))
               : B.Insert(I.clone()),
        I.getType());
    I.replaceAllUsesWith(HasSum ? B.CreateFAdd(Result, I.getOperand(2))
                                : Result);
    I.eraseFromParent();
  }
}

void raise(Function &F, Tier T) {
  bool CouldFuse = hasFeature(F, "fma");
  std::string All = join(featuresOf(F), ",");
  for (const ProcessorFeature &Each : featuresUpTo(T))
    if (!hasFeature(F, Each.Name))
      All += (",+" + Each.Name).str();
  F.addFnAttr("target-features", All);
  if (!CouldFuse && hasFeature(F, "fma"))
    keepProductsApart(F);
}

static Value *hasBits(IRBuilderBase &B, Value *Word, uint32_t Bits) {
  return B.CreateICmpEQ(B.CreateAnd(Word, Bits), B.getInt32(Bits));
}

/// The compilers' own run-time libraries differ in the features they know, and
/// a freestanding program has none.
static void defineQuestion(Function &Ask) {
  enum { EAX, EBX, ECX };
  // The bits of XCR0 by which the system promises to keep a tier's registers.
  constexpr uint32_t HasXGETBV = 1U << 27, KeptRegisters[] = {0, 0x06, 0xe6};
  auto NewBlock = [&] {
    return BasicBlock::Create(Ask.getContext(), "", &Ask);
  };
  IRBuilder<> B(NewBlock());
  Type *Word = B.getInt32Ty();
  auto Execute = [&](StringRef Text, StringRef Constraints, unsigned Results,
                     ArrayRef<Value *> Inputs) {
    Type *Result =
        StructType::get(B.getContext(), SmallVector<Type *>(Results, Word));
    return B.CreateCall(InlineAsm::get(typeFor(Inputs, Result), Text,
                                       Constraints, /*hasSideEffects=*/true),
                        Inputs);
  };
  auto Leaf = [&](unsigned Number) {
    return Execute("cpuid", "={ax},={bx},={cx},={dx},0,2", 4,
                   {B.getInt32(Number), B.getInt32(0)});
  };

  Value *First = B.CreateExtractValue(Leaf(1), ECX);
  Value *HasLeaf7 =
      B.CreateICmpUGE(B.CreateExtractValue(Leaf(0), EAX), B.getInt32(7));
  BasicBlock *Modern = NewBlock(), *Old = NewBlock();
  B.CreateCondBr(B.CreateAnd(HasLeaf7, hasBits(B, First, HasXGETBV)), Modern,
                 Old);
  Value *Best = B.getInt8(uint8_t(Tier::Baseline));
  ReturnInst::Create(B.getContext(), Best, Old);

  B.SetInsertPoint(Modern);
  Value *Seventh = Leaf(7);
  Value *Reports[] = {First, B.CreateExtractValue(Seventh, EBX),
                      B.CreateExtractValue(Seventh, ECX)};
  Value *Kept = B.CreateExtractValue(
      Execute("xgetbv", "={ax},={dx},{cx}", 2, B.getInt32(0)), EAX);
  for (Tier T : drop_begin(Tiers)) {
    uint32_t Needed[std::size(Reports)] = {};
    for (const ProcessorFeature &Each : featuresUpTo(T))
      Needed[Each.In] |= 1U << Each.Bit;
    Value *Fits = hasBits(B, Kept, KeptRegisters[unsigned(T)]);
    for (auto [Reported, Bits] : zip_equal(Reports, Needed))
      Fits = B.CreateAnd(Fits, hasBits(B, Reported, Bits));
    Best = B.CreateSelect(Fits, B.getInt8(uint8_t(T)), Best);
  }
  B.CreateRet(Best);
}

/// All the files of a program or a shared library share this.
static GlobalVariable &answerIn(Module &M, Constant *Unknown) {
  constexpr StringLiteral Name = "modfold_running_tier";
  if (GlobalVariable *Known = M.getNamedGlobal(Name))
    return *Known;
  auto *Answer =
      new GlobalVariable(M, Unknown->getType(), /*isConstant=*/false,
                         GlobalValue::LinkOnceODRLinkage, Unknown, Name);
  Answer->setVisibility(GlobalValue::HiddenVisibility);
  if (Triple(M.getTargetTriple()).supportsCOMDAT())
    Answer->setComdat(M.getOrInsertComdat(Name));
  return *Answer;
}

Value *emitRunningTier(IRBuilderBase &B, Helpers &Shared) {
  BasicBlock *Start = B.GetInsertBlock();
  Function &F = *Start->getParent();
  Constant *Unknown = B.getInt8(UINT8_MAX);
  GlobalVariable &Answer = answerIn(*F.getParent(), Unknown);
  LoadInst *Known = B.CreateLoad(B.getInt8Ty(), &Answer);
  Known->setAtomic(AtomicOrdering::Monotonic);
  BasicBlock *Asking = BasicBlock::Create(B.getContext(), "ask", &F),
             *Done = BasicBlock::Create(B.getContext(), "choose", &F);
  B.CreateCondBr(B.CreateICmpEQ(Known, Unknown), Asking, Done,
                 MDBuilder(B.getContext()).createUnlikelyBranchWeights());

  B.SetInsertPoint(Asking);
  Function *Ask =
      Shared.get(F, "ask_processor", FunctionType::get(B.getInt8Ty(), false),
                 [](auto &New) {
                   // The caller's arguments then stay in their registers.
                   New.setCallingConv(CallingConv::PreserveMost);
                   New.setMemoryEffects(MemoryEffects::unknown());
                   defineQuestion(New);
                 });
  CallInst *Asked = B.CreateCall(Ask);
  Asked->setCallingConv(Ask->getCallingConv());
  B.CreateStore(Asked, &Answer)->setAtomic(AtomicOrdering::Monotonic);
  B.CreateBr(Done);

  B.SetInsertPoint(Done);
  PHINode *Running = B.CreatePHI(B.getInt8Ty(), 2);
  Running->addIncoming(Known, Start);
  Running->addIncoming(Asked, Asking);
  return Running;
}

} // namespace modfold
