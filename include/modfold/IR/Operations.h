// The pseudo-intrinsics that carry ring operations from the passes to the
// lowering. They are internal: none survives the plugin's last pass.

#ifndef MODFOLD_IR_OPERATIONS_H
#define MODFOLD_IR_OPERATIONS_H

#include "modfold/Math/RingOp.h"
#include "modfold/Math/Scalars.h"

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

/// A word that is all zeros or all ones, or a bit, of which LLVM must not know.
llvm::CallInst *createMask(llvm::IRBuilderBase &B, llvm::Value *Word);
bool isMask(const llvm::Value *V);

/// \p V, as a value that may be branched on or used in an address.
llvm::CallInst *createPublic(llvm::IRBuilderBase &B, llvm::Value *V);
bool isDeclaredPublic(const llvm::Value *V);
/// Zero, unknown to LLVM. It takes those with the same \p Salt to be equal.
llvm::CallInst *createHiddenZero(llvm::IRBuilderBase &B, llvm::Type *Ty,
                                 unsigned Salt);
bool isHiddenZero(const llvm::Value *V);

bool isPseudoIntrinsic(const llvm::Function &F);
void eraseUnusedPseudoIntrinsics(llvm::Module &M);
/// Makes an error of each call that is left, which no back end could link.
void refusePseudoCalls(llvm::Module &M);

/// Calls a ring operation, whose name is its description. Operands are unsigned
/// integers of any width, or vectors of them, and a run-time modulus comes
/// last.
llvm::CallInst *createRingOp(llvm::IRBuilderBase &B, const RingOp &Op,
                             llvm::ArrayRef<llvm::Value *> Operands);
/// Null for any other value. The description lives as long as the thread.
const RingOp *ringOp(const llvm::Value *V);
bool hasRingOps(const llvm::Module &M,
                llvm::function_ref<bool(const RingOp &)> Wanted = nullptr);
/// The last operand of \p Call, or a constant of the narrowest type. A
/// polynomial is wrapped in a structure, so that nothing takes it for an
/// integer.
llvm::Value *ringModulus(const llvm::CallInst &Call);
/// The coefficients of sums with such a modulus.
Scalars scalarsOf(const llvm::Value *Modulus);

/// A kernel is a planned sum of scalars that lacks no operand.
llvm::CallInst *createKernel(llvm::IRBuilderBase &B, const KernelSpec &Spec,
                             llvm::ArrayRef<llvm::Value *> Operands);
/// Null for any other value, and the same for equal kernels.
const KernelSpec *kernelSpec(const llvm::Value *V);
const KernelSpec *kernelNamed(llvm::StringRef Name);
inline bool isKernel(const llvm::Value *V) { return kernelSpec(V); }
/// What each lane of a sum on vectors computes. Null for any other value.
const KernelSpec *kernelInEachLane(const llvm::Value *V);

inline bool isBinaryKernel(const llvm::Value *V) {
  return isKernel(V) && kernelSpec(V)->isBinary();
}

} // namespace modfold

#endif
