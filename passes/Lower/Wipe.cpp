#include "modfold/Lower/Wipe.h"
#include "modfold/IR/Certificates.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/Target/Scrub.h"
#include "modfold/Target/Target.h"
#include "modfold/Timing/Proof.h"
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
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace modfold {

/// For each frame: its return address, its red zone, its realignment, and any
/// difference between the trial and the real compile.
static constexpr uint64_t Slack = 192, GrowthShare = 8;
/// That of SVE, whose registers have up to 2,048 bits.
static constexpr unsigned MaxVectorScale = 16;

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
  for (Function &F : *Part) {
    F.addFnAttr("warn-stack-size", "0");
    F.removeFnAttr(ProofAttribute);
  }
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
  /// With \p Must, stack of unknown size is an error.
  DepthFinder(const FrameSizes &Frames, bool Must, Diagnostics &Report)
      : Frames(Frames), Must(Must), Report(Report) {}
  uint64_t of(Function &F);

private:
  const FrameSizes &Frames;
  bool Must;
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
               (!isa<IntrinsicInst>(Call) || isa<MemIntrinsic>(Call))) {
      Below = std::max(Below, outsideFrame(*F.getParent()));
    }
    if (IsUnbounded && Must)
      Report.error(I, "secrets may be left in the stack that this takes, which "
                      "has no known size; use an array of fixed size, and a "
                      "loop in place of recursion");
    else if (IsUnbounded)
      Report.missed(
          I, "Wipe",
          "the stack that this takes has no known size, and is not wiped");
  }
  uint64_t Frame = Frames.lookup(F.getName());
  return Depths[&F] = Frame + Frame / GrowthShare + Slack + Below;
}

static unsigned wordsIn(Type *Ty, const DataLayout &DL) {
  if (Ty->isVoidTy())
    return 0;
  if (Ty->isArrayTy())
    return Ty->getArrayNumElements() * wordsIn(Ty->getArrayElementType(), DL);
  if (!Ty->isStructTy())
    return divideCeil(DL.getTypeStoreSize(Ty).getKnownMinValue(),
                      DL.getPointerSize()) *
           (Ty->isScalableTy() ? MaxVectorScale : 1);
  unsigned Count = 0;
  for (Type *Member : Ty->subtypes())
    Count += wordsIn(Member, DL);
  return Count;
}

/// Returns the body. The wrapper ends the module, as the proof needs it to.
static Function *wrap(Function &F, std::optional<uint64_t> Depth) {
  const DataLayout &DL = F.getDataLayout();
  Function *Body = moveBody(F, ".body");
  // The wrapper's copy would outlive the wipe.
  for (Argument &Parameter : Body->args())
    Parameter.removeAttr(Attribute::ByVal);

  F.removeFnAttr(ProofAttribute);
  F.removeFnAttr(Attribute::Memory);
  // The stack pointer is about to move.
  F.addFnAttr("frame-pointer", "all");
  F.removeFromParent();
  Body->getParent()->getFunctionList().push_back(&F);

  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  Type *Word = B.getIntPtrTy(DL);
  // Beside a block of unknown size, arguments on the stack lie below the frame.
  constexpr unsigned RegisterArguments = 4;
  unsigned Words = 0;
  for (Argument &Parameter : F.args())
    Words += wordsIn(Parameter.getType(), DL);
  if (Words > RegisterArguments)
    B.CreateStore(
        B.getInt8(0),
        B.CreateAlloca(B.getInt8Ty(),
                       Target::of(F).opaque(B, ConstantInt::get(Word, 1))),
        /*isVolatile=*/true);
  CallInst *Call = callWithOwnArguments(B, *Body);

  SmallVector<Value *> Kept;
  if (!Call->getType()->isVoidTy())
    splitIntoWords(B, Call, Kept);
  auto *Extent = new GlobalVariable(
      *F.getParent(), Word, /*isConstant=*/true,
      Depth ? GlobalValue::InternalLinkage : GlobalValue::ExternalLinkage,
      Depth ? ConstantInt::get(Word, *Depth + 8 * Words) : nullptr,
      F.getName() + ".depth");
  Extent->setDSOLocal(true);
  Extent->setAlignment(DL.getABITypeAlign(Word));
  Extent->setExternallyInitialized(true);
  scrub(B, B.CreateLoad(Word, Extent, /*isVolatile=*/true), Kept);
  ArrayRef<Value *> Result = Kept;
  B.Insert(ReturnInst::Create(F.getContext(),
                              Call->getType()->isVoidTy()
                                  ? nullptr
                                  : joinWords(B, Call->getType(), Result)));
  return Body;
}

void wipeStacks(Module &M, Diagnostics &Report) {
  FunctionSet Wipers;
  for (Function &F : M)
    if (is_contained({Lowered, Entered},
                     F.getFnAttribute(WipesStack).getValueAsString()))
      Wipers.insert(&F);
  if (Wipers.empty())
    return;
  FunctionSet Reached = Wipers;
  addCallees(Reached);
  // The proof puts in the real depths, which spares the trial.
  bool IsProved = timing::willSeeMachineCode();
  std::optional<FrameSizes> Frames =
      IsProved ? FrameSizes() : measureFrames(M, Reached);

  SmallVector<std::tuple<Function *, uint64_t, bool>> Depths;
  // A wrapper is a callee's frame too.
  for (Function *F : calleesFirst(M, /*WithOff=*/true)) {
    if (!Wipers.contains(F))
      continue;
    bool IsEntry = F->getFnAttribute(WipesStack).getValueAsString() == Entered;
    F->removeFnAttr(WipesStack);
    if (Frames && canWrap(*F) &&
        canScrub(*F, wordsIn(F->getReturnType(), M.getDataLayout())))
      Depths.emplace_back(F, DepthFinder(*Frames, IsEntry, Report).of(*F),
                          IsEntry);
    else if (IsEntry)
      Report.error(F->front().front(),
                   "this function handles secrets, but its stack cannot be "
                   "cleared after it; call it from one with a plain signature "
                   "and calling convention, and make it static");
    else
      Report.fallback(F->front().front(),
                      "this function wipes its secrets, but its stack "
                      "cannot be cleared after it");
  }
  for (auto [F, Depth, IsEntry] : Depths) {
    Function *Body = wrap(*F, IsProved ? std::nullopt : std::optional(Depth));
    std::string Name = IsEntry ? sourceNameOf(*F) : "";
    if (IsEntry && F->hasFnAttribute(VersionFor))
      Name +=
          (" for " + F->getFnAttribute(VersionFor).getValueAsString()).str();
    F->addFnAttr(WiperAttribute, Report.hasFailed() ? "" : Name);
    if (IsEntry && !IsProved && !Report.hasFailed())
      Report.verdict(*Body, Name +
                                " is constant time in its final IR, which is "
                                "all that was checked here");
  }
}

} // namespace modfold
