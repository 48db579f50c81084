#include "modfold/Lower/Kernels.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/SpellOut.h"
#include "modfold/IR/Wide.h"
#include "modfold/Kernel/BinaryField.h"
#include "modfold/Lower/Sink.h"
#include "modfold/Lower/Words.h"
#include "modfold/Math/Binary.h"
#include "modfold/Target/Carryless.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

static std::string describe(const Kernel &K, const Target &T) {
  const KernelSpec &Spec = K.Spec;
  std::string Action = "multiplied";
  if (Spec.isBinary())
    Action =
        "reduced modulo " + binary::readable(Spec.Modulus) + " without carries";
  else if (Spec.Method != Strategy::Plain)
    Action = (Spec.Quotient ? "divided by " : "reduced modulo ") +
             readable(Spec.Modulus) + (Spec.Quotient ? " with " : " by ") +
             strategyName(Spec.Method).str();
  return Action +
         describeLimbs((Spec.Modulus - 1).bits(), K.Code.LimbBits, T.name());
}

static void reportFlaw(const KernelSpec &Spec, StringRef Flaw,
                       const Instruction &At, Diagnostics &Report) {
  Report.fallback(At, "the checker rejected a kernel, because " + Flaw +
                          "; slower code takes its place (" + Spec.str() + ")");
}

void rejectKernel(CallInst &Call, StringRef Flaw, Diagnostics &Report) {
  reportFlaw(*kernelSpec(&Call), Flaw, Call, Report);
  spellOut(Call);
}

void Kernel::assemble(const Target &T, bool IsAlone) {
  Text = T.assemblyFor(Code, IsAlone);
  FlawOfText = Text ? check::checkAssembly(Code, *Text) : std::nullopt;
  if (FlawOfText)
    Text.reset();
}

const Kernel &KernelLibrary::build(const KernelSpec &Spec, const Target &T,
                                   const Function &F) {
  auto [Entry, IsNew] =
      Kernels.try_emplace({&Spec, &T, Spec.isBinary() ? carrylessPrice(F) : 0});
  Kernel &K = Entry->second;
  if (IsNew && Spec.isBinary()) {
    K.Spec = Spec;
    K.Code = T.wordBits() == 8
                 ? *byteProgram(Spec)
                 : binaryProgram(Spec, T.wordBits(), carrylessPrice(F));
    word::Prices Each;
    Each.Carryless = carrylessPrice(F);
    // One instruction then works on two words.
    K.Cost = K.Code.cost(Each) / (prefersPairs(F, K.Code) ? 2 : 1);
    K.Flaw = check::checkBinary(Spec, K.Code);
  } else if (IsNew) {
    K.Spec = Spec;
    Recipe Steps = buildRecipe(K.Spec, T.pricing());
    K.Code = T.represent(Steps);
    K.Cost = K.Code.cost();
    K.Flaw = check::checkKernel(K.Spec, Steps, K.Code);
    if (!K.Flaw)
      K.assemble(T, /*IsAlone=*/false);
  }
  return K;
}

const Kernel *KernelLibrary::buildInLanes(const KernelSpec &Spec,
                                          const Target &T,
                                          const Instruction &At) {
  const Kernel &K = build(Spec, T, *At.getFunction());
  if (K.Flaw)
    Report.fallback(At, "the checker rejected a kernel in lanes, because " +
                            *K.Flaw + "; slower code takes its place (" +
                            Spec.str() + ")");
  return K.Flaw ? nullptr : &K;
}

void KernelLibrary::warnOfFlaws(const Kernel &K, const Instruction &At) {
  if (K.Flaw)
    reportFlaw(K.Spec, *K.Flaw, At, Report);
  if (K.FlawOfText)
    Report.fallback(At, "the checker rejected a kernel's assembly, because " +
                            *K.FlawOfText +
                            "; LLVM picks its instructions instead");
}

void KernelLibrary::prepare(CallInst &Call) {
  const Target &T = Target::of(*Call.getFunction());
  const Kernel &K = build(*kernelSpec(&Call), T, *Call.getFunction());
  warnOfFlaws(K, Call);
  if (K.Flaw)
    return spellOut(Call);
  if ((K.Spec.Method != Strategy::Plain || K.Spec.multiplies()) &&
      !K.Spec.isRunTime() && !Call.hasFnAttr(Attribute::Cold))
    Report.applied(Call, "Lowered", describe(K, T));
}

const Kernel &KernelLibrary::kernel(const CallInst &Call) const {
  const Function &F = *Call.getFunction();
  assert(isKernel(&Call) && "only kernels have programs");
  return Kernels.at({kernelSpec(&Call), &Target::of(F),
                     isBinaryKernel(&Call) ? carrylessPrice(F) : 0});
}

Function *KernelLibrary::outlined(CallInst &Call, FunctionType *Type) {
  const Kernel &K = kernel(Call);
  assert(!K.Flaw && "a rejected kernel is never emitted");
  auto Define = [&](Function &F) {
    F.addParamAttr(0, Attribute::NoAlias);
    IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
    WordBuilder W(B, Target::of(F));
    Kernel Alone = K;
    if (K.Text) {
      Alone.assemble(W.T, /*IsAlone=*/true);
      warnOfFlaws(Alone, Call);
    }
    SmallVector<Value *> Arrays(make_pointer_range(drop_begin(F.args())));
    SmallVector<WordValues> Operands;
    for (auto [Array, Operand] : zip_equal(Arrays, K.Code.Operands))
      Operands.push_back(W.load(Array, Operand.size()));
    WordValues Result = Alone.emit(B, W.T, Operands, Arrays);
    sinkLoads(*B.GetInsertBlock());
    Result.resize(W.count(widthOf(&Call)), W.Zero);
    W.store(F.getArg(0), Result);
    B.CreateRetVoid();
    // The vectorisers only hurt carry chains, and this stops them. Any earlier,
    // it would forbid a carry-less multiplier too.
    F.addFnAttr(Attribute::NoImplicitFloat);
  };
  return Shared.get(*Call.getFunction(), strategyName(K.Spec.Method), Type,
                    Define, Call.getCalledFunction()->getName());
}

} // namespace modfold
