// Writes down where the marks lie in a declaration's storage, as the JSON that
// IR/Marks.h reads. LLVM IR has neither the types nor the declarations.

#ifndef MODFOLD_FRONTEND_SHAPES_H
#define MODFOLD_FRONTEND_SHAPES_H

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "llvm/Support/JSON.h"

namespace modfold {

/// The annotation with which \p D is marked, or null.
const clang::AnnotateAttr *markOf(const clang::Decl &D);

/// Whether a variable or a member is marked, or has a marked member.
bool hasMarkedBytes(const clang::ValueDecl &D);

llvm::json::Value shapeOf(const clang::ValueDecl &D);
llvm::json::Value contractOf(const clang::FunctionDecl &F);

} // namespace modfold

#endif
