#include "modfold/Lower/Tables.h"
#include "modfold/IR/Initialisers.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Math/Binary.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

/// The residue of each byte that sticks out. The linker merges equal tables.
static GlobalVariable *tableFor(Module &M, const BigInt &F, bool IsBelow) {
  unsigned Degree = binary::degree(F);
  Type *Entry = IntegerType::get(M.getContext(), PowerOf2Ceil(Degree));
  SmallVector<Constant *, 256> Entries;
  for (int Byte : seq(256))
    Entries.push_back(
        constantOf(Entry, IsBelow ? binary::reduce(Byte, F, 8)
                                  : binary::reduce(BigInt(Byte) << Degree, F)));
  return addConstant(M, ConstantArray::get(ArrayType::get(Entry, 256), Entries),
                     "bytes");
}

/// Null if \p Sum is of another shape.
static Value *lookUp(CallInst &Sum) {
  const KernelSpec &Spec = *kernelSpec(&Sum);
  int Degree = binary::degree(Spec.Modulus), Lowest = 0, Highest = Degree;
  if (Degree < 8 || Degree > int(NarrowBits))
    return nullptr;
  SmallVector<std::pair<Value *, int>> Shifted;
  for (const Term &T : Spec.Terms) {
    std::optional<int> Shift = binary::logarithm(
        binary::reduce(T.Coefficient, Spec.Modulus, Spec.RBits), Spec.Modulus);
    if (!Shift || T.Factors.size() != 1)
      return nullptr;
    Shifted.emplace_back(Sum.getArgOperand(T.Factors[0]), *Shift);
    Lowest = std::min(Lowest, *Shift);
    Highest =
        std::max<int>(Highest, *Shift + Spec.OperandMax[T.Factors[0]].bits());
  }
  bool IsBelow = Lowest == -8;
  if (Highest - Lowest != Degree + 8 || (Lowest && !IsBelow))
    return nullptr;

  IRBuilder<> B(&Sum);
  Type *Ty = B.getIntNTy(PowerOf2Ceil(Degree + 8));
  Value *All = Constant::getNullValue(Ty);
  for (auto [X, Shift] : Shifted)
    All = B.CreateXor(B.CreateShl(B.CreateZExtOrTrunc(X, Ty), Shift - Lowest),
                      All);
  // Poison in an address would be worse than poison in a sum.
  Value *Byte = B.CreateFreeze(
      B.CreateTrunc(B.CreateLShr(All, IsBelow ? 0 : Degree), B.getInt8Ty()));
  Value *Rest = B.CreateTrunc(B.CreateLShr(All, -Lowest), B.getIntNTy(Degree));
  GlobalVariable *Table = tableFor(*Sum.getModule(), Spec.Modulus, IsBelow);
  Type *Entry = Table->getValueType()->getArrayElementType();
  Value *Residue = B.CreateLoad(
      Entry,
      B.CreateInBoundsGEP(Entry, Table, B.CreateZExt(Byte, B.getInt32Ty())));
  return B.CreateZExtOrTrunc(B.CreateXor(B.CreateZExt(Rest, Entry), Residue),
                             Sum.getType());
}

void lookUpBytes(Function &F) {
  if (modeOf(F) != Mode::VariableTime || F.hasOptSize())
    return;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (Value *Found =
            isBinaryKernel(&I) ? lookUp(cast<CallInst>(I)) : nullptr) {
      I.replaceAllUsesWith(Found);
      I.eraseFromParent();
    }
}

} // namespace modfold
