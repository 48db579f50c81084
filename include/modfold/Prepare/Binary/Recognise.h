// Replaces shifts and exclusive ors by the kernel that they compute.

#ifndef MODFOLD_PREPARE_BINARY_RECOGNISE_H
#define MODFOLD_PREPARE_BINARY_RECOGNISE_H

namespace llvm {
class Module;
} // namespace llvm

namespace modfold {

class Diagnostics;

/// Whether recogniseBinaryFields would change \p M.
bool hasBinaryFields(llvm::Module &M);

/// Looks at each loop of fixed length, and at each long run of such code.
void recogniseBinaryFields(llvm::Module &M, Diagnostics &Report);

} // namespace modfold

#endif
