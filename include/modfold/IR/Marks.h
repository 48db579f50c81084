// The marks of modfold.h, as LLVM IR carries them. docs/secrets.md states their
// rules for users.

#ifndef MODFOLD_IR_MARKS_H
#define MODFOLD_IR_MARKS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include <optional>
#include <vector>

namespace llvm {
class CallInst;
class Function;
class GlobalVariable;
class IRBuilderBase;
class Instruction;
class Module;
class Value;
} // namespace llvm

namespace modfold {

/// The annotations that the header writes, and those that the front end makes
/// of them. The last three are followed by a space and JSON.
constexpr llvm::StringLiteral SecretNote = "modfold.secret",
                              PublicNote = "modfold.public",
                              ShapeNote = "modfold.shape",
                              ContractNote = "modfold.contract",
                              FileNote = "modfold.marks";
constexpr llvm::StringLiteral CarrierName = "modfold_file_has_marks",
                              DeclassifierName = "modfold_make_public";
/// The attributes that keep the JSON of a function and of a global variable.
constexpr llvm::StringLiteral ContractAttribute = "modfold-contract",
                              ShapeAttribute = "modfold-shape";
/// A secret that an exported function handles in the source. It may only pass
/// its address to other files.
constexpr llvm::StringLiteral HoldsAttribute = "modfold-holds";

/// One mark in the source. Equal marks are the same object.
struct Mark {
  bool IsSecret, IsMember;
  std::string Name, File;
  unsigned Line, Column;
  /// Marks are numbered as they are first read.
  unsigned Number;
};

/// Where the marks lie in an object, and in those that it points to.
struct Shape {
  struct Part {
    int64_t Begin, End;
    /// Null for a pointer, which is public under any mark.
    const Mark *Is;
  };
  struct Link {
    int64_t At;
    bool IsConst;
    const Shape *To;
  };

  /// Zero if it is not known.
  int64_t Size;
  bool IsRecord;
  /// Whether it is known to hold no pointer.
  bool IsPlain;
  /// The mark on the whole, which members may overrule.
  const Mark *Whole;
  /// Apart, and in rising order.
  std::vector<Part> Parts;
  std::vector<Link> Links;

  /// Those parts that meet [Begin, End), cut to fit. They include what lies
  /// around the object, which may be an element of an array.
  llvm::SmallVector<Part> partsIn(int64_t Begin, int64_t End) const;
  const Link *linkAt(int64_t Offset) const;
  bool hasMarks() const;
};

/// It lives as long as the thread.
const Shape &parseShape(llvm::StringRef Text);
/// Null for a variable that has no marks.
const Shape *shapeOf(const llvm::GlobalVariable &Global);

/// The marks on a function's declaration.
struct Contract {
  /// One argument of the IR, which may be a piece of a parameter.
  struct Piece {
    const Shape *Of = nullptr;
    int64_t Offset = 0;
    /// What it points to. That is the parameter, if it is passed in memory.
    std::optional<Shape::Link> Pointee;
    /// The size in a declarator such as key[32], or zero.
    int64_t ArrayBytes = 0;
  };
  llvm::SmallVector<Piece> Arguments;
  const Shape *Result = nullptr;
  /// If the arguments could not be told apart, there are none.
  bool IsLost = false;
};

Contract contractOf(const llvm::Function &F);
bool hasMarks(llvm::StringRef ContractText);

/// Whether the file includes modfold.h, and its code is still to be checked.
bool hasMarks(const llvm::Module &M);
void setHasMarks(llvm::Module &M, bool Has);

/// Until the first repair is over, pseudo-intrinsics hold the marks of local
/// variables and members. One says what \p Pointer points to. The other gives
/// \p V back, under the mark of \p ShapeText.
void describeMemory(llvm::IRBuilderBase &B, llvm::Value *Pointer,
                    llvm::StringRef ShapeText);
const Shape *describedMemory(const llvm::Value *Call);
llvm::CallInst *createMarked(llvm::IRBuilderBase &B, llvm::Value *V,
                             llvm::StringRef ShapeText);
const Mark *markOfValue(const llvm::Value *V);

bool isDeclassification(const llvm::Value *V);

/// What the source said of the bytes that an instruction reads. The optimiser
/// forgets where members end, but keeps alias scopes wherever they still hold,
/// so a tag is a scope that no access is in.
enum class Tag { Public, Unmarked, Secret };
void setTag(llvm::Instruction &Reader, Tag Is);
std::optional<Tag> tagOf(const llvm::Instruction &Reader);

} // namespace modfold

#endif
