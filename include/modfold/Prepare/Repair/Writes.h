// Choices of any type, and writes that happen only if a condition holds, both
// without a branch.

#ifndef MODFOLD_PREPARE_REPAIR_WRITES_H
#define MODFOLD_PREPARE_REPAIR_WRITES_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

namespace modfold {

class Secrecy;

/// A select on integers, since only those are kept from becoming branches.
llvm::Value *choose(llvm::IRBuilderBase &B, llvm::Value *Condition,
                    llvm::Value *IfTrue, llvm::Value *IfFalse);

/// One member of a block of memory.
struct Piece {
  uint64_t Offset;
  llvm::Type *Ty;
  bool IsField;

  llvm::Value *load(llvm::IRBuilderBase &B, llvm::Value *Block,
                    llvm::MaybeAlign Alignment) const;
  void store(llvm::IRBuilderBase &B, llvm::Value *V, llvm::Value *Block,
             llvm::MaybeAlign Alignment) const;
  /// A member that is no field value is merged through a mask. If it is equal
  /// on both sides, as a length often is, it then owes nothing to the
  /// condition.
  llvm::Value *choose(llvm::IRBuilderBase &B, llvm::Value *Condition,
                      llvm::Value *IfTrue, llvm::Value *IfFalse) const;
};

/// Metadata with one constant for each piece: poison for a field value, and
/// otherwise zero. On the store of a pointer it says that this leads to
/// residues, and so needs a select, which a later repair can take apart.
constexpr llvm::StringLiteral PiecesMark = "modfold.pieces";

/// Attaches to each copy of field values the types in which the rest of the
/// module reads them, so that it can be split after the analysis has lapsed.
void recordPieces(llvm::Module &M, Secrecy &Levels);
void forgetPieces(llvm::Module &M);
/// Empty if \p Block has too many, and needs a loop.
llvm::SmallVector<Piece> piecesOf(const llvm::MemIntrinsic &Block);

/// Makes a store, a copy, a fill or a wipe write back what was
/// there unless \p Condition holds. This may replace it, and split its block.
void predicate(llvm::Instruction &Write, llvm::Value *Condition);

} // namespace modfold

#endif
