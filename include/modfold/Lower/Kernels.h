// The word programs behind a module's kernel calls, and where their code goes.

#ifndef MODFOLD_LOWER_KERNELS_H
#define MODFOLD_LOWER_KERNELS_H

#include "modfold/Check/Check.h"
#include "modfold/IR/Helpers.h"
#include "modfold/Target/Target.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/PassManager.h"
#include <map>

namespace llvm {
class CallInst;
} // namespace llvm

namespace modfold {

class Diagnostics;

struct Kernel {
  KernelSpec Spec;
  word::Program Code;
  std::optional<Assembly> Text;
  /// About one unit for each machine instruction.
  unsigned Cost;
  check::Flaw Flaw, FlawOfText;

  /// Writes and checks Text, if the target has assembly for the code.
  void assemble(const Target &T, bool IsAlone);
  WordValues emit(llvm::IRBuilderBase &B, const Target &T,
                  llvm::ArrayRef<WordValues> Operands,
                  llvm::ArrayRef<llvm::Value *> Arrays = {}) const {
    return Text ? T.emitAssembly(B, Code, *Text, Operands, Arrays)
                : T.emit(B, Code, Operands);
  }
};

class KernelLibrary {
public:
  explicit KernelLibrary(Diagnostics &Report) : Report(Report) {}

  /// Builds the program for a call, once for each callee and target, and tells
  /// the user how the call is lowered. Spells out the call if the checker
  /// rejects the program.
  void prepare(llvm::CallInst &Call);
  /// Only builds and checks the program. \p Spec is that of a callee.
  const Kernel &build(const KernelSpec &Spec, const Target &T,
                      const llvm::Function &F);
  /// The same, or null after a warning at \p At if the checker rejects it.
  const Kernel *buildInLanes(const KernelSpec &Spec, const Target &T,
                             const llvm::Instruction &At);
  void warnOfFlaws(const Kernel &K, const llvm::Instruction &At);
  /// For a call that was prepared.
  const Kernel &kernel(const llvm::CallInst &Call) const;
  /// The kernel as a function: f(result, operands...), each an array of words.
  /// Kernels with the same code share one.
  llvm::Function *outlined(llvm::CallInst &Call, llvm::FunctionType *Type);

  Helpers &helpers() { return Shared; }

  Diagnostics &Report;

private:
  /// A binary kernel also depends on the price of a carry-less product.
  std::map<std::tuple<const KernelSpec *, const Target *, unsigned>, Kernel>
      Kernels;
  Helpers Shared;
};

/// Warns of \p Flaw, and replaces a kernel by plain IR, which owes nothing to
/// its generator.
void rejectKernel(llvm::CallInst &Call, llvm::StringRef Flaw,
                  Diagnostics &Report);

using CallSet = llvm::DenseSet<const llvm::Value *>;

/// The kernels, procedures and selects in \p F that are to be calls. Also keeps
/// LLVM from unrolling the loops around the large ones.
CallSet placeKernels(llvm::Function &F, const KernelLibrary &Library,
                     llvm::FunctionAnalysisManager &AM);

} // namespace modfold

#endif
