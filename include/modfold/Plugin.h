// What the plugin's two entry points share: LLVM's, for -fpass-plugin, and
// Clang's, for -fplugin.

#ifndef MODFOLD_PLUGIN_H
#define MODFOLD_PLUGIN_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace modfold {

/// Does nothing the second time.
void registerPasses(llvm::PassBuilder &PB);

/// Records that the host has reached one of the entry points.
void noteEntry();

} // namespace modfold

#endif
