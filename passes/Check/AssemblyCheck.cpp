// Runs x86 assembly text on symbols. A register, a slot or a flag holds the
// name of a word of the program. An instruction names its outputs only if the
// program has the same operation on the same inputs, and otherwise gives
// garbage, which no result may be.

#include "modfold/Check/Check.h"
#include "llvm/ADT/StringExtras.h"
#include <map>

using namespace llvm;
using namespace modfold::word;

namespace modfold::check {

namespace {

/// Equal for the words that are computed alike.
using Symbol = std::optional<Word>;
constexpr Symbol Garbage = std::nullopt;

class Executor {
public:
  Executor(const Program &P, const Assembly &Block);
  Flaw run();

private:
  struct Outputs {
    Symbol Low, High;
  };
  /// An opcode, a shift and three inputs.
  using Key = std::tuple<Opcode, unsigned, Symbol, Symbol, Symbol>;

  static Key keyOf(Opcode Op, unsigned Shift, Symbol A, Symbol B, Symbol C);
  Outputs apply(Opcode Op, Symbol A, Symbol B = Zero, Symbol C = Zero,
                unsigned Shift = 0) const;
  Symbol constant(uint64_t X) const;
  std::optional<uint64_t> immediate(StringRef Operand) const;
  Symbol *place(StringRef Operand, char Size = 'q');
  Symbol read(StringRef Operand);
  bool execute(StringRef Mnemonic, ArrayRef<StringRef> Operands);
  bool executeNarrow(StringRef Mnemonic, ArrayRef<StringRef> Operands);
  bool shift(StringRef Mnemonic, ArrayRef<StringRef> Operands, Symbol &To);

  const Program &P;
  const Assembly &Block;
  std::vector<Symbol> Names, Registers, Slots;
  std::map<uint64_t, Word> Constants;
  std::map<Key, Outputs> Known;
  Symbol CF, OF;
  /// What the last instruction shifted left, where and by how much.
  std::tuple<Symbol, Symbol *, unsigned> Shifted, ShiftedBefore;
};

} // namespace

Executor::Key Executor::keyOf(Opcode Op, unsigned Shift, Symbol A, Symbol B,
                              Symbol C) {
  if ((Op == Opcode::Add || Op == Opcode::Multiply) && B < A)
    std::swap(A, B);
  return {Op, Shift, A, B, C};
}

Executor::Executor(const Program &P, const Assembly &Block)
    : P(P), Block(Block), Registers(Block.NumRegisters), Slots(Block.NumSlots) {
  for (auto [W, Info] : enumerate(P.Words))
    Names.emplace_back(Info.IsConstant || !Info.Max
                           ? Constants.try_emplace(Info.Max, W).first->second
                           : W);
  for (const Operation &O : P.Operations) {
    if (O.In[3] != Zero)
      continue;
    Key Inputs =
        keyOf(O.Op, O.Shift, Names[O.In[0]], Names[O.In[1]], Names[O.In[2]]);
    Outputs &Same =
        Known.try_emplace(Inputs, Outputs{Names[O.Low], Names[O.High]})
            .first->second;
    // A later twin may have been proved to be zero.
    for (auto [W, Name] : {std::pair(O.Low, &Same.Low), {O.High, &Same.High}})
      if (Names[W] != Zero)
        Names[W] = *Name;
  }
}

Executor::Outputs Executor::apply(Opcode Op, Symbol A, Symbol B, Symbol C,
                                  unsigned Shift) const {
  auto Found = Known.find(keyOf(Op, Shift, A, B, C));
  return Found == Known.end() ? Outputs() : Found->second;
}

Symbol Executor::constant(uint64_t X) const {
  auto Found = Constants.find(X);
  return Found == Constants.end() ? Garbage : Found->second;
}

std::optional<uint64_t> Executor::immediate(StringRef Operand) const {
  int64_t X;
  if (!Operand.consume_front("$$") || !to_integer(Operand, X, 10))
    return std::nullopt;
  return X;
}

/// A register that is named at this \p Size, or a slot.
Symbol *Executor::place(StringRef Operand, char Size) {
  int Number;
  if (Operand.consume_front("${"))
    return Operand.consume_back(std::string{':', Size, '}'}) &&
                   to_integer(Operand, Number, 10) &&
                   unsigned(Number) < Registers.size()
               ? &Registers[Number]
               : nullptr;
  if (Size != 'q' ||
      !Operand.consume_back("($" + utostr(Registers.size()) + ")") ||
      !to_integer(Operand, Number, 10) || Number % 8)
    return nullptr;
  unsigned Index = Number / 8 + Block.FrameBias;
  return Index < Slots.size() ? &Slots[Index] : nullptr;
}

Symbol Executor::read(StringRef Operand) {
  if (std::optional<uint64_t> X = immediate(Operand))
    return constant(*X);
  if (Symbol *From = place(Operand))
    return *From;
  size_t Number;
  if (!Operand.consume_front("$") || !to_integer(Operand, Number, 10))
    return Garbage;
  Number -= Registers.size() + 1;
  return Number < Block.Constants.size() ? constant(Block.Constants[Number])
                                         : Garbage;
}

/// The instructions on bytes and on 32 bits, which clear the upper half.
bool Executor::executeNarrow(StringRef Mnemonic, ArrayRef<StringRef> Operands) {
  if (Mnemonic == "testl") {
    CF = OF = Zero;
    return true;
  }
  bool SetsByte = Mnemonic == "setc" || Mnemonic == "seto";
  Symbol *To = place(Operands.back(), SetsByte ? 'b' : 'k');
  if (!To || Operands.size() != (SetsByte ? 1 : 2))
    return false;
  std::optional<uint64_t> X = immediate(Operands.front());
  bool OnItself = Operands.front() == Operands.back();

  if (SetsByte) {
    *To = *To != Zero ? Garbage : Mnemonic == "setc" ? CF : OF;
  } else if (Mnemonic == "movl") {
    *To = X          ? constant(uint32_t(*X))
          : OnItself ? apply(Opcode::LowBits, *To, Zero, Zero, 32).Low
                     : Garbage;
  } else if (Mnemonic == "xorl" && OnItself) {
    *To = CF = OF = Zero;
  } else if (Mnemonic == "andl" && X && isMask_64(*X) && isUInt<32>(*X)) {
    *To = apply(Opcode::LowBits, *To, Zero, Zero, countr_one(*X)).Low;
    CF = OF = Zero;
  } else if (Mnemonic == "btl" && X == 0U) {
    CF = *To && P.max(**To) <= 1 ? *To : Garbage;
    OF = Garbage;
  } else {
    return false;
  }
  return true;
}

bool Executor::shift(StringRef Mnemonic, ArrayRef<StringRef> Operands,
                     Symbol &To) {
  std::optional<uint64_t> By = immediate(Operands.front());
  if (!By || !*By || *By > 63)
    return false;
  auto Extract = [&](Symbol Low, Symbol High, unsigned Shift) {
    return apply(Opcode::Extract, Low, High, Zero, Shift).Low;
  };
  Symbol Other = Operands.size() == 3 ? read(Operands[1]) : Zero;
  StringRef Left = Operands.size() == 3 ? "shldq" : "shlq",
            Right = Operands.size() == 3 ? "shrdq" : "shrq";
  auto [Source, Where, Amount] = ShiftedBefore;
  if (Mnemonic == "shlq")
    Shifted = {To, &To, *By};

  if (Mnemonic == "shrq" && Where == &To && Amount == *By && !To)
    To = apply(Opcode::LowBits, Source, Zero, Zero, 64 - *By).Low;
  else if (Mnemonic == "btrq" && By == 63U)
    To = apply(Opcode::LowBits, To, Zero, Zero, 63).Low;
  else if (Mnemonic == Left)
    To = Extract(Other, To, 64 - *By);
  else if (Mnemonic == Right)
    To = Extract(To, Other, *By);
  else
    return false;
  CF = OF = Garbage;
  return true;
}

/// Returns false for what is not understood.
bool Executor::execute(StringRef Mnemonic, ArrayRef<StringRef> Operands) {
  ShiftedBefore = std::exchange(Shifted, {});
  if (!Mnemonic.ends_with("q"))
    return executeNarrow(Mnemonic, Operands);
  Symbol *To = place(Operands.back());
  if (!To)
    return false;
  if (Mnemonic.starts_with("sh") || Mnemonic == "btrq")
    return shift(Mnemonic, Operands, *To);

  Symbol From = read(Operands.front());
  if (Mnemonic == "mulxq") {
    Symbol *Low = Operands.size() == 3 ? place(Operands[1]) : nullptr;
    if (!Low)
      return false;
    // With one register for both halves, the high one stays.
    Outputs Product = apply(Opcode::Multiply, Registers[0], From);
    *Low = Product.Low;
    *To = Product.High;
    return true;
  }
  if (Operands.size() != 2)
    return false;

  auto Chain = [&](Opcode Op, Symbol Carry, Symbol &Flag) {
    Outputs Result = apply(Op, *To, From, Carry);
    *To = Result.Low;
    Flag = Result.High;
  };
  if (Mnemonic == "movq") {
    *To = From;
  } else if (Mnemonic == "adcxq" || Mnemonic == "adoxq") {
    Symbol &Flag = Mnemonic == "adcxq" ? CF : OF;
    Chain(Opcode::Add, Flag, Flag);
  } else if (Mnemonic == "addq" || Mnemonic == "adcq") {
    Chain(Opcode::Add, Mnemonic == "adcq" ? CF : Zero, CF);
    OF = Garbage;
  } else if (Mnemonic == "subq" || Mnemonic == "sbbq") {
    Chain(Opcode::Subtract, Mnemonic == "sbbq" ? CF : Zero, CF);
    OF = Garbage;
  } else if (Mnemonic == "imulq") {
    *To = apply(Opcode::Multiply, *To, From).Low;
    CF = OF = Garbage;
  } else if (Mnemonic == "cmovcq") {
    *To = apply(Opcode::Select, From, *To, CF).Low;
  } else if (Mnemonic == "cmovncq") {
    *To = apply(Opcode::Select, *To, From, CF).Low;
  } else {
    return false;
  }
  return true;
}

Flaw Executor::run() {
  for (auto [Places, Into] :
       {std::pair(&Block.RegistersIn, &Registers), {&Block.SlotsIn, &Slots}})
    for (auto [W, Index] : *Places) {
      auto HasWord = [W = W](const Number &N) { return is_contained(N, W); };
      if (Index >= Into->size() || (*Into)[Index] ||
          none_of(P.Operands, HasWord))
        return "the assembly has a bad place for an operand";
      (*Into)[Index] = Names[W];
    }

  for (StringRef Line : split(Block.Text, "\n\t")) {
    auto [Mnemonic, Rest] = Line.split(' ');
    if (!execute(Mnemonic, to_vector<3>(split(Rest, ", "))))
      return "the assembly has the unknown instruction '" + Line.str() + "'";
  }

  for (Word W : P.Result) {
    bool IsRight = P.isConstant(W);
    for (auto [Places, From] : {std::pair(&Block.RegistersOut, &Registers),
                                {&Block.SlotsOut, &Slots}})
      if (Places->contains(W))
        IsRight = Places->lookup(W) < From->size() &&
                  (*From)[Places->lookup(W)] == Names[W];
    if (!IsRight)
      return "the assembly does not compute word " + utostr(W) +
             " of the program";
  }
  return std::nullopt;
}

Flaw checkAssembly(const Program &P, const Assembly &Block) {
  return Executor(P, Block).run();
}

} // namespace modfold::check
