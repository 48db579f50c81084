// Lets a `target` or `target_clones` attribute reach the helpers that do the
// arithmetic. Kernels follow the features of the function that they end up in,
// and a helper too large to inline would keep the baseline.
//
//   [[gnu::target("adx,bmi2")]] void f() { point_add(); }
//     ->  f calls a private copy of point_add, which has f's features
//
// The copy runs only when its caller does, just as inlined code would.

#ifndef MODFOLD_PREPARE_CALLS_FEATURES_H
#define MODFOLD_PREPARE_CALLS_FEATURES_H

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace modfold {

void inheritFeatures(llvm::Module &M);

/// Whether more features would change how \p F passes vectors, or which
/// registers its assembly gets.
bool dependsOnFeatures(const llvm::Function &F);

} // namespace modfold

#endif
