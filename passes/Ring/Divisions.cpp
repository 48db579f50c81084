#include "modfold/Ring/Divisions.h"
#include "modfold/IR/Wide.h"

using namespace llvm;

namespace modfold {

static double wordsOf(const Region &G) {
  return divideCeil(widthOf(G.Modulus), G.target().wordBits());
}

/// With its reduction, which is half the work.
static double productCost(const Region &G) {
  return (8 * wordsOf(G) + 2) * wordsOf(G);
}

/// A loop repays the preparation of a one-word modulus, which makes one word
/// quick to divide and two words slow. Lanes want words of the modulus's size.
static double divisionCost(const Region &G, const Site &At, bool Multiplies) {
  unsigned Bits = widthOf(G.Modulus);
  double Products = 1;
  // For a few words, the set-up of each long division costs as much as its
  // digits. Montgomery form avoids it, if the modulus outlasts the loop.
  if (Bits > NarrowBits)
    Products += G.runTimeRadix() && At.Frequency > G.ModulusFrequency;
  else if (At.Frequency > 1)
    Products = Multiplies && (2 * Bits > G.target().wordBits() || G.IsInLanes)
                   ? 3
                   : 0.7;
  return Products * productCost(G);
}

static double costOfTerms(const Region &G, ArrayRef<Term> Terms) {
  double Cost = 0;
  for (const Term &T : Terms)
    Cost += (T.Factors.size() == 2) * productCost(G) / 2 +
            (&T != Terms.begin()) * 4 * wordsOf(G);
  return Cost;
}

double costOfDividing(const Region &G) {
  if (G.kernelModulus())
    return 0;
  double Cost = 0;
  bool Multiplies = any_of(G.Nodes, std::mem_fn(&Node::hasProduct));
  for (const Node &N : G.Nodes)
    Cost += N.At.Frequency * (N.Reduced * divisionCost(G, N.At, Multiplies) +
                              costOfTerms(G, N.Terms));
  return Cost;
}

double costOfDividing(const Region &G, const Plan &P, const Plan::Item &Sum) {
  if (G.kernelModulus())
    return 0;
  bool Divides = any_of(Sum.Spec->Terms, [&](const Term &T) {
    return T.Factors.size() != 1 ||
           P.Items[Sum.Operands[T.Factors[0]]].Held.Is == Role::Number;
  });
  // Otherwise it is corrected, in a type with one more word.
  return Sum.At.Frequency *
         (costOfTerms(G, Sum.Spec->Terms) +
          (Divides ? divisionCost(G, Sum.At, Sum.Spec->multiplies())
                   : 2 * (wordsOf(G) + 1)));
}

double costBeside(const Binding &Kernel, const Region &G, const Site &At) {
  // Montgomery's method first tests that the modulus is odd.
  double Cost = Kernel.Spec.RBits != 0;
  for (const Binding::Source &From : Kernel.Sources)
    if (From.Is == Binding::Source::Apart)
      Cost += productCost(G);
    else if (From.Is == Binding::Source::Remainder)
      Cost += divisionCost(G, At, Kernel.Spec.multiplies());
  return Cost;
}

} // namespace modfold
