// The pseudo-intrinsics that carry ring operations from the passes to the
// lowering. They are internal: none survives the plugin's last pass.

#ifndef MODFOLD_IR_OPERATIONS_H
#define MODFOLD_IR_OPERATIONS_H

#include "modfold/Math/KernelSpec.h"

namespace llvm {
class CallInst;
class Function;
class IRBuilderBase;
class Module;
class Type;
class Value;
} // namespace llvm

namespace modfold {

/// Calls the pure function "modfold.<Name>", declaring it if need be. It takes
/// any operands, so the name must settle the result type.
llvm::CallInst *createPseudoCall(llvm::IRBuilderBase &B,
                                 const llvm::Twine &Name, llvm::Type *Result,
                                 llvm::ArrayRef<llvm::Value *> Operands);
/// The <Name> of such a call, or an empty string for any other value.
llvm::StringRef pseudoCallName(const llvm::Value *V);

void eraseUnusedPseudoIntrinsics(llvm::Module &M);

/// Calls a kernel, whose name is its specification. The operands are unsigned
/// integers of any width, and the result is as wide as the limit.
llvm::CallInst *createKernel(llvm::IRBuilderBase &B, const KernelSpec &Spec,
                             llvm::ArrayRef<llvm::Value *> Operands);
/// The attribute of a kernel call that is one step of something larger, and so
/// gets no remark of its own.
constexpr llvm::StringLiteral InnerStep = "modfold-inner-step";

/// Parses the callee's name, so cache the answer by callee.
std::optional<KernelSpec> kernelSpec(const llvm::Value *V);
bool isKernel(const llvm::Value *V);

/// Arithmetic modulo an IR value m, which may be zero, even or short. A residue
/// has m's type and is held in a form that the lowering picks from m's value
/// and type. In every form a residue is below m, and zero stands for zero.
/// When m is zero the results mean nothing, but nothing traps.
enum class DynamicOp {
  /// (m, x): the residue of an unsigned x of any width.
  Enter,
  /// (m, a): the canonical integer for residue a.
  Leave,
  /// (m, a, b)
  Add,
  Subtract,
  Multiply,
};

llvm::CallInst *createDynamicOp(llvm::IRBuilderBase &B, DynamicOp Op,
                                llvm::ArrayRef<llvm::Value *> Operands);
std::optional<DynamicOp> dynamicOp(const llvm::Value *V);

} // namespace modfold

#endif
