#include "modfold/Math/Recipe.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace modfold {

std::vector<BigInt> Recipe::evaluate(ArrayRef<BigInt> Operands) const {
  std::vector<BigInt> Values(Operands.begin(), Operands.end());
  Values.resize(Ranges.size());
  for (const Step &S : Steps) {
    BigInt Sum, &Out = Values[S.Out], &Aux = Values[S.Aux];
    for (const Term &T : S.Terms) {
      BigInt Product = T.Coefficient;
      for (unsigned Factor : T.Factors)
        Product *= Values[Factor];
      Sum += Product;
    }
    switch (S.Op) {
    case Step::Sum:
      Out = Sum;
      break;
    case Step::Montgomery:
      Aux = (-Sum * *inverseModulo(S.Constant, BigInt::powerOfTwo(S.Bits)))
                .low(S.Bits);
      Out = (Sum + Aux * S.Constant) >> S.Bits;
      break;
    case Step::Split:
      Out = Values[S.X].low(S.Bits);
      Aux = Values[S.X] >> S.Bits;
      break;
    case Step::Difference:
      Aux = Values[S.X] < Values[S.Y];
      Out = Values[S.X] - Values[S.Y] + Aux * (S.Z ? Values[*S.Z] : S.Constant);
      break;
    }
  }
  return Values;
}

void Recipe::print(raw_ostream &OS) const {
  for (const Step &S : Steps) {
    OS << 'v' << S.Out;
    if (S.Op != Step::Sum)
      OS << ", v" << S.Aux;
    OS << " = ";
    ListSeparator Plus(" + ");
    for (const Term &T : S.Terms) {
      OS << Plus << T.Coefficient;
      for (unsigned Factor : T.Factors)
        OS << "*v" << Factor;
    }
    if (S.Op == Step::Montgomery)
      OS << " over 2^" << S.Bits << " mod " << readable(S.Constant);
    if (S.Op == Step::Split)
      OS << 'v' << S.X << " split at " << S.Bits;
    if (S.Op == Step::Difference)
      OS << 'v' << S.X << " - v" << S.Y << " mod "
         << (S.Z ? "v" + utostr(*S.Z) : readable(S.Constant));
    OS << ", at most " << readable(Ranges[S.Out].Max) << '\n';
  }
  OS << "result v" << Result << '\n';
}

} // namespace modfold
