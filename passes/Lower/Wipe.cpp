#include "modfold/Lower/Wipe.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/Target/Target.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace modfold {

/// For each frame: its return address, its red zone, its realignment, and any
/// difference between the trial and the real compile.
static constexpr uint64_t Slack = 192, GrowthShare = 8;
/// A dynamic linker saves all the vector registers below the first call of a
/// library function.
static constexpr uint64_t ResolverFrame = 4096;
static constexpr uint64_t ChunkBytes = 64;

using FrameSizes = StringMap<uint64_t>;

namespace {

struct FrameReader : DiagnosticHandler {
  explicit FrameReader(FrameSizes &Sizes) : Sizes(Sizes) {}
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (const auto *Frame = dyn_cast<DiagnosticInfoStackSize>(&Info))
      Sizes[Frame->getFunction().getName()] = Frame->getStackSize();
    return true;
  }
  FrameSizes &Sizes;
};

} // namespace

/// Only the back end knows its spills, so it compiles \p Functions on trial.
/// That is in another context, to keep its diagnostics from the user.
static std::optional<FrameSizes> measureFrames(Module &M,
                                               const FunctionSet &Functions) {
  ValueToValueMapTy Map;
  std::unique_ptr<Module> Part = CloneModule(M, Map, [&](const GlobalValue *G) {
    return isa<Function>(G) &&
           Functions.contains(const_cast<Function *>(cast<Function>(G)));
  });
  Part->setModuleInlineAsm("");
  StripDebugInfo(*Part);
  for (GlobalIFunc &Indirect : make_early_inc_range(Part->ifuncs())) {
    Indirect.replaceAllUsesWith(Indirect.getResolver());
    Indirect.eraseFromParent();
  }
  for (GlobalVariable &Global : make_early_inc_range(Part->globals()))
    if (Global.use_empty())
      Global.eraseFromParent();
  for (Function *F : Functions)
    cast<Function>(Map[F])->addFnAttr("warn-stack-size", "0");
  SmallString<0> Bitcode;
  raw_svector_ostream Stream(Bitcode);
  WriteBitcodeToFile(*Part, Stream);

  FrameSizes Sizes;
  LLVMContext Context;
  Context.setDiagnosticHandler(std::make_unique<FrameReader>(Sizes));
  std::unique_ptr<Module> Trial =
      cantFail(parseBitcodeFile({Bitcode, "trial"}, Context));
  std::string Error;
  const llvm::Target *Backend =
      TargetRegistry::lookupTarget(M.getTargetTriple(), Error);
  if (!Backend)
    return std::nullopt;
  const Function &First = *Functions.front();
  std::unique_ptr<TargetMachine> Machine(Backend->createTargetMachine(
      M.getTargetTriple(),
      First.getFnAttribute("target-cpu").getValueAsString(),
      First.getFnAttribute("target-features").getValueAsString(), {},
      M.getPICLevel() ? Reloc::PIC_ : Reloc::Static, M.getCodeModel(),
      First.hasOptNone() ? CodeGenOptLevel::None : CodeGenOptLevel::Default));
  legacy::PassManager Passes;
  raw_null_ostream Nowhere;
  Trial->setDataLayout(Machine->createDataLayout());
  if (Machine->addPassesToEmitFile(Passes, Nowhere, nullptr,
                                   CodeGenFileType::Null))
    return std::nullopt;
  Passes.run(*Trial);
  return Sizes;
}

namespace {

class DepthFinder {
public:
  DepthFinder(const FrameSizes &Frames, Diagnostics &Report)
      : Frames(Frames), Report(Report) {}
  uint64_t of(Function &F);

private:
  const FrameSizes &Frames;
  Diagnostics &Report;
  /// Zero while a function's callees are being visited.
  DenseMap<Function *, uint64_t> Depths;
};

} // namespace

uint64_t DepthFinder::of(Function &F) {
  if (auto [Known, IsNew] = Depths.try_emplace(&F, 0); !IsNew)
    return Known->second;
  uint64_t Below = 0;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    bool IsUnbounded =
        isa<AllocaInst>(I) && !cast<AllocaInst>(I).isStaticAlloca();
    if (Callee && !Callee->isDeclaration()) {
      uint64_t Depth = of(*Callee);
      IsUnbounded = !Depth;
      Below = std::max(Below, Depth);
    } else if (Call && !Call->isInlineAsm() &&
               (!isa<IntrinsicInst>(Call) || isa<MemIntrinsic>(Call)) &&
               Triple(F.getParent()->getTargetTriple()).getOS() !=
                   Triple::UnknownOS) {
      Below = std::max(Below, ResolverFrame);
    }
    if (IsUnbounded)
      Report.missed(
          I, "Wipe",
          "the stack that this takes has no known size, and is not wiped");
  }
  uint64_t Frame = Frames.lookup(F.getName());
  return Depths[&F] = Frame + Frame / GrowthShare + Slack + Below;
}

/// A call to memset could leave registers below what it clears.
static void clearBelow(IRBuilderBase &B, uint64_t Depth) {
  Function &F = *B.GetInsertBlock()->getParent();
  const DataLayout &DL = F.getDataLayout();
  Type *Index = DL.getIndexType(B.getPtrTy(DL.getAllocaAddrSpace()));
  Type *Piece =
      hasVectorRegisters(F) ? FixedVectorType::get(B.getInt64Ty(), 2) : Index;
  Type *Chunk = ArrayType::get(Piece, ChunkBytes / DL.getTypeAllocSize(Piece));
  Value *Count = ConstantInt::get(Index, divideCeil(Depth, ChunkBytes));
  // Only a size that LLVM cannot see keeps this out of the fixed frame.
  AllocaInst *Dead = B.CreateAlloca(Chunk, Target::of(F).opaque(B, Count));
  Dead->setAlignment(DL.getABITypeAlign(Index));
  emitCountedLoop(B, Count, {}, [&](Value *Position, const LoopState &) {
    for (unsigned Part : seq<unsigned>(Chunk->getArrayNumElements()))
      B.CreateAlignedStore(
          Constant::getNullValue(Piece),
          B.CreateGEP(Chunk, Dead, {Position, B.getInt32(Part)}),
          Dead->getAlign(), /*isVolatile=*/true);
    return LoopState();
  });
}

static void wrap(Function &F, uint64_t Depth) {
  Function *Body = Function::Create(
      F.getFunctionType(), GlobalValue::InternalLinkage, F.getAddressSpace(),
      F.getName() + ".body", F.getParent());
  Body->setAttributes(F.getAttributes());
  Body->setCallingConv(F.getCallingConv());
  Body->setSection(F.getSection());
  Body->setComdat(F.getComdat());
  if (F.hasPersonalityFn())
    Body->setPersonalityFn(F.getPersonalityFn());
  Body->setSubprogram(F.getSubprogram());
  F.setSubprogram(nullptr);
  Body->splice(Body->end(), &F);
  for (auto [Old, New] : zip_equal(F.args(), Body->args())) {
    Old.replaceAllUsesWith(&New);
    // The wrapper's copy would outlive the wipe.
    New.removeAttr(Attribute::ByVal);
  }

  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  CallInst *Call =
      B.CreateCall(Body, SmallVector<Value *>(make_pointer_range(F.args())));
  Call->setCallingConv(Body->getCallingConv());
  Call->setAttributes(Body->getAttributes().removeFnAttributes(F.getContext()));
  B.SetInsertPoint(B.Insert(ReturnInst::Create(
      F.getContext(), Call->getType()->isVoidTy() ? nullptr : Call)));
  clearBelow(B, Depth);
}

void wipeStacks(Module &M, Diagnostics &Report) {
  FunctionSet Wipers;
  for (Function &F : M)
    if (F.getFnAttribute(WipesStack).getValueAsString() == Lowered)
      Wipers.insert(&F);
  if (Wipers.empty())
    return;
  FunctionSet Reached = Wipers;
  for (unsigned Next = 0; Next < Reached.size(); ++Next)
    for (Instruction &I : instructions(*Reached[Next]))
      if (auto *Call = dyn_cast<CallBase>(&I);
          Call && Call->getCalledFunction() &&
          !Call->getCalledFunction()->isDeclaration())
        Reached.insert(Call->getCalledFunction());
  std::optional<FrameSizes> Frames = measureFrames(M, Reached);

  SmallVector<std::pair<Function *, uint64_t>> Depths;
  for (Function *F : Wipers) {
    F->removeFnAttr(WipesStack);
    if (Frames && canForward(*F))
      Depths.emplace_back(F, DepthFinder(*Frames, Report).of(*F));
    else
      Report.fallback(F->front().front(),
                      "this function wipes its secrets, but its stack "
                      "cannot be cleared after it");
  }
  for (auto [F, Depth] : Depths)
    wrap(*F, Depth);
}

} // namespace modfold
