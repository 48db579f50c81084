// Turns the marks of modfold.h into annotations that reach LLVM IR. Clang drops
// those on a parameter of a function with no body, and on an extern variable.

#ifndef MODFOLD_FRONTEND_ANNOTATOR_H
#define MODFOLD_FRONTEND_ANNOTATOR_H

#include "clang/AST/ASTConsumer.h"
#include <memory>

namespace modfold {

/// It must see each declaration before the code generator does.
std::unique_ptr<clang::ASTConsumer> createAnnotator();

} // namespace modfold

#endif
