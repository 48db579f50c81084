// Cortex-M0 and M23 multiply only to 32 bits, and have no conditional move.
// LLVM makes up for both with routines and branches, so products and carries
// are written out here.

#include "modfold/Target/Targets.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

namespace {

class Thumb1 : public Target {
public:
  Thumb1()
      : Target("thumb1", {32,
                          Scanning::FusedRows,
                          {/*HighHalf=*/18, /*Addend=*/3, /*Carry=*/1,
                           /*CarryAsNumber=*/0, /*Select=*/2}}) {}

  bool multipliesPairs() const override { return false; }
  bool alwaysBranches() const override { return true; }

  /// LLVM would branch to make a mask of a condition, but not to make a bit.
  Value *mask(IRBuilderBase &B, Value *Bit) const override {
    Value *Word = B.CreateZExt(Bit, B.getInt32Ty());
    return B.CreateNeg(isa<Constant>(Word) ? Word : opaque(B, Word));
  }

  /// A binary search, in place of a routine that branches.
  Value *leadingZeros(IRBuilderBase &B, Value *Word) const override {
    Value *Count = B.getInt32(0);
    for (unsigned Step = 16; Step; Step /= 2) {
      Value *IsEmpty = B.CreateIsNull(B.CreateLShr(Word, 32 - Step));
      Value *Shift = B.CreateAnd(mask(B, IsEmpty), Step);
      Word = B.CreateShl(Word, Shift);
      Count = B.CreateAdd(Count, Shift);
    }
    return Count;
  }

  ValuePair add(IRBuilderBase &B, Value *X, Value *Y,
                Value *Carry) const override {
    return chain(B, "lsrs $1, $1, #1\n\tadcs $0, $2\n\tadcs $1, $1", X, Y,
                 Carry);
  }

  /// ARM's flag is the complement of a borrow.
  ValuePair subtract(IRBuilderBase &B, Value *X, Value *Y,
                     Value *Borrow) const override {
    return chain(B,
                 "rsbs $1, $1, #0\n\tsbcs $0, $2\n\tsbcs $1, $1\n\t"
                 "rsbs $1, $1, #0",
                 X, Y, Borrow);
  }

  /// Four products of halves, of which the middle two are added across.
  ValuePair multiply(IRBuilderBase &B, Value *X, Value *Y, Value *C,
                     Value *D) const override {
    WordValues Product = assemble(
        B,
        "lsrs $3, $0, #16\n\tuxth $0, $0\n\tlsrs $1, $2, #16\n\tuxth $2, $2\n\t"
        "movs $4, $0\n\tmuls $0, $2, $0\n\tmuls $2, $3, $2\n\t"
        "muls $4, $1, $4\n\tmuls $1, $3, $1\n\t"
        "lsls $3, $2, #16\n\tlsrs $2, $2, #16\n\tadds $0, $0, $3\n\t"
        "adcs $1, $2\n\t"
        "lsls $3, $4, #16\n\tlsrs $4, $4, #16\n\tadds $0, $0, $3\n\t"
        "adcs $1, $4",
        "=&l,=&l,=&l,=&l,=&l,0,2,~{cc}", {X, Y}, 5);
    for (Value *Addend : {C, D})
      if (!match(Addend, m_Zero()))
        Product = assemble(B, "movs $2, #0\n\tadds $0, $0, $3\n\tadcs $1, $2",
                           "=&l,=&l,=&l,l,0,1,~{cc}",
                           {Addend, Product[0], Product[1]}, 3);
    return {Product[0], Product[1]};
  }

private:
  /// \p Text updates $0 with $2, and the carry in $1.
  static ValuePair chain(IRBuilderBase &B, StringRef Text, Value *X, Value *Y,
                         Value *Carry) {
    WordValues Both =
        assemble(B, Text, "=&l,=&l,l,0,1,~{cc}", {Y, X, Carry}, 2);
    return {Both[0], Both[1]};
  }
};

} // namespace

const Target &thumb1Target() {
  static const Thumb1 Instance;
  return Instance;
}

} // namespace modfold
