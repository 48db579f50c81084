// Replaces shifts and exclusive ors by the kernel that they compute.

#ifndef MODFOLD_PREPARE_BINARY_RECOGNISE_H
#define MODFOLD_PREPARE_BINARY_RECOGNISE_H

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace modfold {

class Diagnostics;

/// A quick test, which holds at -O0 too.
bool mayHaveBinaryFields(const llvm::Function &F);
/// Whether recogniseBinaryFields would change \p F.
bool hasBinaryFields(llvm::Function &F);

/// Gives a remark to each loop that looks like such a product, and is none.
void explainNearMisses(llvm::Function &F, Diagnostics &Report);

/// Looks at each loop of fixed length, and at each long run of such code.
void recogniseBinaryFields(llvm::Module &M, Diagnostics &Report);

} // namespace modfold

#endif
