// What the proof of constant time is told. It takes every parameter, load and
// result of a call to be secret, unless that has passed through a certificate.

#ifndef MODFOLD_IR_CERTIFICATES_H
#define MODFOLD_IR_CERTIFICATES_H

#include "llvm/IR/IRBuilder.h"

namespace modfold {

/// The text of a certificate, which is assembly with one word in and out.
constexpr llvm::StringLiteral CertificateText = "/* public */";
/// The attribute of a function whose machine code is to be proved. Its value is
/// the place of a mark that it handles, as file:line:column.
constexpr llvm::StringLiteral ProofAttribute = "modfold-proof";
/// The attribute of the wrapper that wipes after an entry. Its value is the
/// entry's name in the source, if that is to get a verdict.
constexpr llvm::StringLiteral WiperAttribute = "modfold-wiper";

/// The stack that a wiper clears for a call into another file.
uint64_t outsideFrame(const llvm::Module &M);

/// \p V, as a value that is public.
llvm::Value *certify(llvm::IRBuilderBase &B, llvm::Value *V);
bool isCertificate(const llvm::Value *V);

/// A value of any type as the contents of general registers, and back again.
void splitIntoWords(llvm::IRBuilderBase &B, llvm::Value *V,
                    llvm::SmallVectorImpl<llvm::Value *> &Words);
llvm::Value *joinWords(llvm::IRBuilderBase &B, llvm::Type *Ty,
                       llvm::ArrayRef<llvm::Value *> &Words);

} // namespace modfold

#endif
