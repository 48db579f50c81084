// Places the proof in the code generator. The wrappers that wipe come last in a
// module, so by then the frames below each are known, and so is its verdict.

#include "modfold/IR/Certificates.h"
#include "modfold/IR/Compat.h"
#include "modfold/Timing/Proof.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#if MODFOLD_HAS_CODE_GENERATOR_HOOK
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#endif

using namespace llvm;

namespace modfold::timing {

static thread_local bool IsCodeExpected = false;

void expectMachineCode(bool Expected) { IsCodeExpected = Expected; }

bool willSeeMachineCode() {
  return MODFOLD_HAS_CODE_GENERATOR_HOOK && IsCodeExpected;
}

#if MODFOLD_HAS_CODE_GENERATOR_HOOK
namespace {

class ProofPass : public MachineFunctionPass {
public:
  static inline char ID;
  ProofPass() : MachineFunctionPass(ID) {}

private:
  struct Frame {
    uint64_t Bytes = 0;
    SmallVector<const Function *> Callees;
    bool CallsOut = false;
    std::optional<uint64_t> Depth;
  };

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }
  bool doInitialization(Module &M) override {
    HasWipers =
        any_of(M, [](Function &F) { return F.hasFnAttribute(WiperAttribute); });
    return MachineFunctionPass::doInitialization(M);
  }
  bool runOnMachineFunction(MachineFunction &MF) override;
  void measure(const MachineFunction &MF);
  uint64_t depthOf(const Function &F);
  void finishWiper(Function &Wiper);

  bool HasWipers = false;
  Diagnostics Report;
  DenseMap<const Function *, Frame> Frames;
};

} // namespace

void ProofPass::measure(const MachineFunction &MF) {
  // The return address, and the red zone.
  constexpr uint64_t Unlisted = 16 + 128;
  const MachineFrameInfo &Layout = MF.getFrameInfo();
  Frame &Own = Frames[&MF.getFunction()];
  Own.Bytes = Layout.getStackSize() + Layout.getMaxAlign().value() +
              Layout.getMaxCallFrameSize() + Unlisted;
  for (const MachineBasicBlock &Block : MF)
    for (const MachineInstr &MI : Block.instrs())
      if (MI.isCall())
        Own.CallsOut |= none_of(MI.operands(), [](const MachineOperand &Each) {
          return Each.isGlobal() && !Each.getGlobal()->isDeclaration();
        });
  for (const Instruction &I : instructions(MF.getFunction()))
    if (const auto *Call = dyn_cast<CallBase>(&I);
        Call && Call->getCalledFunction() &&
        !Call->getCalledFunction()->isDeclarationForLinker())
      Own.Callees.push_back(Call->getCalledFunction());
}

/// A link may compile a callee later or elsewhere, but then the depth that was
/// found before it still stands. So does the refusal of recursion.
uint64_t ProofPass::depthOf(const Function &F) {
  auto Found = Frames.find(&F);
  if (Found == Frames.end())
    return 0;
  Frame &Own = Found->second;
  if (!Own.Depth) {
    Own.Depth = 0;
    uint64_t Below = Own.CallsOut ? outsideFrame(*F.getParent()) : 0;
    for (const Function *Callee : Own.Callees)
      Below = std::max(Below, depthOf(*Callee));
    Own.Depth = Own.Bytes + Below;
  }
  return *Own.Depth;
}

/// The wiper reads its depth from a constant, which is written out after the
/// code. Unless a trial has found that depth, the constant is undefined so far,
/// and a compile that skipped this pass could not link.
void ProofPass::finishWiper(Function &Wiper) {
  for (Instruction &I : instructions(Wiper)) {
    auto *Depth = isa<LoadInst>(I) && I.isVolatile()
                      ? dyn_cast<GlobalVariable>(I.getOperand(0))
                      : nullptr;
    // The stack protector reads its canary in the same way.
    if (!Depth || !Depth->isExternallyInitialized())
      continue;
    uint64_t Bytes = depthOf(Wiper);
    if (Depth->hasInitializer())
      Bytes = std::max(
          Bytes, cast<ConstantInt>(Depth->getInitializer())->getZExtValue());
    else
      Depth->setLinkage(GlobalValue::InternalLinkage);
    Depth->setInitializer(ConstantInt::get(I.getType(), Bytes));
  }
  StringRef Name = Wiper.getFnAttribute(WiperAttribute).getValueAsString();
  ArrayRef<const Function *> Body = Frames[&Wiper].Callees;
  if (!Name.empty() && !Report.hasFailed() && !Body.empty() &&
      Frames.contains(Body.front()))
    Report.verdict(*Body.front(), Name + " is constant time");
}

bool ProofPass::runOnMachineFunction(MachineFunction &MF) {
  Function &F = MF.getFunction();
  if (F.hasFnAttribute(ProofAttribute))
    prove(MF, Report);
  if (HasWipers)
    measure(MF);
  if (F.hasFnAttribute(WiperAttribute))
    finishWiper(F);
  return false;
}

static RegisterPass<ProofPass> Name("modfold-proof", "ModFold's timing proof");

/// After the last pass of each target, only the printer is left.
static RegisterTargetPassConfigCallback Hook([](TargetMachine &Machine,
                                                PassManagerBase &,
                                                TargetPassConfig *Config) {
  const Triple &Own = Machine.getTargetTriple();
  if (Own.isARM() || Own.isThumb())
    Config->insertPass(PassRegistry::getPassRegistry()
                           ->getPassInfo(StringRef("arm-low-overhead-loops"))
                           ->getTypeInfo(),
                       &ProofPass::ID);
  else if (Own.isX86() || Own.isAArch64() || Own.isRISCV())
    Config->insertPass(&UnpackMachineBundlesID, &ProofPass::ID);
});
#endif

} // namespace modfold::timing
