// Runs assembly text on symbols. A register, a slot or a flag holds the name of
// a word of the program. An instruction names its outputs only if the program
// has the same operation on the same inputs, and otherwise gives garbage, which
// no result may be. Each language supplies the meaning of its instructions.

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
  virtual ~Executor() = default;
  Flaw run();

protected:
  struct Outputs {
    Symbol Low, High;
  };

  Outputs apply(Opcode Op, Symbol A, Symbol B = Zero, Symbol C = Zero,
                unsigned Shift = 0) const;
  Symbol constant(uint64_t X) const;
  Symbol asBit(Symbol X) const {
    return X && *X < P.Words.size() && P.max(*X) <= 1 ? X : Garbage;
  }
  /// Returns false for what is not understood.
  virtual bool execute(StringRef Mnemonic, ArrayRef<StringRef> Operands) = 0;

  const Assembly &Block;
  std::vector<Symbol> Registers, Slots;
  std::vector<std::vector<Symbol>> Arrays;

private:
  /// An opcode, a shift and three inputs.
  using Key = std::tuple<Opcode, unsigned, Symbol, Symbol, Symbol>;

  static Key keyOf(Opcode Op, unsigned Shift, Symbol A, Symbol B, Symbol C);

  const Program &P;
  std::vector<Symbol> Names;
  std::map<uint64_t, Word> Constants;
  std::map<Key, Outputs> Known;
};

class X86 : public Executor {
public:
  using Executor::Executor;

private:
  std::optional<uint64_t> immediate(StringRef Operand) const;
  Symbol *place(StringRef Operand, char Size = 'q');
  Symbol read(StringRef Operand);
  bool execute(StringRef Mnemonic, ArrayRef<StringRef> Operands) override;
  bool executeNarrow(StringRef Mnemonic, ArrayRef<StringRef> Operands);
  bool shift(StringRef Mnemonic, ArrayRef<StringRef> Operands, Symbol &To);

  Symbol CF, OF;
  /// What the last instruction shifted left, where and by how much.
  std::tuple<Symbol, Symbol *, unsigned> Shifted, ShiftedBefore;
};

class PTX : public Executor {
public:
  using Executor::Executor;

private:
  Symbol *place(StringRef Operand);
  Symbol *destination(StringRef Operand);
  bool unpack(MutableArrayRef<StringRef> Operands);
  Symbol read(StringRef Operand);
  bool execute(StringRef Mnemonic, ArrayRef<StringRef> Operands) override;
  bool executeChain(StringRef Mnemonic, ArrayRef<StringRef> Sources,
                    Symbol &To);
  bool executeSpecial(StringRef Mnemonic, ArrayRef<StringRef> Operands);

  /// There is one flag, but the hardware holds a borrow in it inverted. So at
  /// most one of these is known, and only its own kind of chain may read it.
  Symbol Carry, Borrow;
  Symbol Choice;
  /// The halves of %pair.
  Outputs Pair;
  /// The bit of which each known mask is the negative.
  std::map<Symbol, Symbol> Masks;
};

} // namespace

Executor::Key Executor::keyOf(Opcode Op, unsigned Shift, Symbol A, Symbol B,
                              Symbol C) {
  if ((Op == Opcode::Add || Op == Opcode::Multiply) && B < A)
    std::swap(A, B);
  return {Op, Shift, A, B, C};
}

Executor::Executor(const Program &P, const Assembly &Block)
    : Block(Block), Registers(Block.NumRegisters), Slots(Block.NumSlots), P(P) {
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

std::optional<uint64_t> X86::immediate(StringRef Operand) const {
  int64_t X;
  if (!Operand.consume_front("$$") || !to_integer(Operand, X, 10))
    return std::nullopt;
  return X;
}

/// The word of \p Array, which is asm operand \p Number, that is named.
static Symbol *wordOf(MutableArrayRef<Symbol> Array, unsigned Number,
                      StringRef Operand) {
  int Offset;
  if (!Operand.consume_back("+${" + utostr(Number) + ":H}") ||
      !to_integer(Operand, Offset, 10) || Offset % 8)
    return nullptr;
  // H is the word after the one that the operand names.
  unsigned Index = Offset / 8 + 1;
  return Index < Array.size() ? &Array[Index] : nullptr;
}

/// A register that is named at this \p Size, or a slot.
Symbol *X86::place(StringRef Operand, char Size) {
  unsigned Number;
  if (!Operand.consume_front("${"))
    return Size == 'q' ? wordOf(Slots, Registers.size(), Operand) : nullptr;
  return Operand.consume_back(std::string{':', Size, '}'}) &&
                 to_integer(Operand, Number, 10) && Number < Registers.size()
             ? &Registers[Number]
             : nullptr;
}

Symbol X86::read(StringRef Operand) {
  if (std::optional<uint64_t> X = immediate(Operand))
    return constant(*X);
  if (Symbol *From = place(Operand))
    return *From;
  for (auto [Index, Array] : enumerate(Arrays))
    if (Symbol *From = wordOf(Array, Registers.size() + 1 + Index, Operand))
      return *From;
  size_t Number;
  if (!Operand.consume_front("${") || !Operand.consume_back(":p}(%rip)") ||
      !to_integer(Operand, Number, 10))
    return Garbage;
  Number -= Registers.size() + 1 + Arrays.size();
  return Number < Block.Constants.size() ? constant(Block.Constants[Number])
                                         : Garbage;
}

/// The instructions on bytes and on 32 bits, which clear the upper half.
bool X86::executeNarrow(StringRef Mnemonic, ArrayRef<StringRef> Operands) {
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
    CF = asBit(*To);
    OF = Garbage;
  } else {
    return false;
  }
  return true;
}

bool X86::shift(StringRef Mnemonic, ArrayRef<StringRef> Operands, Symbol &To) {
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

bool X86::execute(StringRef Mnemonic, ArrayRef<StringRef> Operands) {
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

Symbol *PTX::place(StringRef Operand) {
  bool IsSlot = Operand.consume_front("%w");
  std::vector<Symbol> &Among = IsSlot ? Slots : Registers;
  unsigned Number;
  return (IsSlot || Operand.consume_front("$")) &&
                 to_integer(Operand, Number, 10) && Number < Among.size()
             ? &Among[Number]
             : nullptr;
}

/// LLVM expects the registers of the inputs to keep their values.
Symbol *PTX::destination(StringRef Operand) {
  Symbol *To = place(Operand);
  auto IsTo = [&](const auto &In) { return To == &Registers[In.second]; };
  return any_of(Block.RegistersIn, IsTo) ? nullptr : To;
}

bool PTX::unpack(MutableArrayRef<StringRef> Operands) {
  if (Operands.size() != 3 || !Operands[0].consume_front("{") ||
      !Operands[1].consume_back("}") || Operands[2] != "%pair")
    return false;
  Symbol *Low = destination(Operands[0]), *High = destination(Operands[1]);
  if (!Low || !High || Low == High)
    return false;
  *Low = Pair.Low;
  *High = Pair.High;
  return true;
}

/// A leading zero would make the number octal.
static std::optional<uint32_t> decimal(StringRef Operand) {
  uint32_t X;
  return to_integer(Operand, X, 10) && Operand == utostr(X) ? std::optional(X)
                                                            : std::nullopt;
}

Symbol PTX::read(StringRef Operand) {
  if (std::optional<uint32_t> X = decimal(Operand))
    return constant(*X);
  Symbol *From = place(Operand);
  return From ? *From : Garbage;
}

/// The instructions that write only the flag, the predicate or the pair.
bool PTX::executeSpecial(StringRef Mnemonic, ArrayRef<StringRef> Operands) {
  if (Operands.size() != 3)
    return false;
  auto Is = [&](StringRef Name, StringRef To) {
    return Mnemonic == Name && Operands[0] == To;
  };
  if (Is("setp.ne.u32", "%choice") && Operands[2] == "0") {
    Symbol Tested = read(Operands[1]);
    Choice = Masks[Tested] ? Masks[Tested] : asBit(Tested);
  } else if (Is("mul.wide.u32", "%pair")) {
    Pair = apply(Opcode::Multiply, read(Operands[1]), read(Operands[2]));
  } else if (Is("add.cc.u32", "%unused") &&
             decimal(Operands[2]) == UINT32_MAX) {
    Carry = asBit(read(Operands[1]));
    Borrow = Garbage;
  } else if (Is("sub.cc.u32", "%unused") && Operands[1] == "0") {
    Borrow = asBit(read(Operands[2]));
    Carry = Garbage;
  } else {
    return false;
  }
  return true;
}

/// add, sub and mad. A final c reads the flag, and .cc writes it.
bool PTX::executeChain(StringRef Mnemonic, ArrayRef<StringRef> Sources,
                       Symbol &To) {
  bool Subtracts = Mnemonic.consume_front("sub");
  bool Multiplies = !Subtracts && Mnemonic.consume_front("mad");
  if (!Subtracts && !Multiplies && !Mnemonic.consume_front("add"))
    return false;
  bool ReadsFlag = Mnemonic.consume_front("c");
  bool TakesHigh = Multiplies && Mnemonic.consume_front(".hi");
  if (Multiplies && !TakesHigh && !Mnemonic.consume_front(".lo"))
    return false;
  bool WritesFlag = Mnemonic.consume_front(".cc");
  if (Mnemonic != ".u32" || Sources.size() != (Multiplies ? 3 : 2))
    return false;

  Symbol First = read(Sources[0]);
  if (Multiplies) {
    Outputs Product = apply(Opcode::Multiply, First, read(Sources[1]));
    First = TakesHigh ? Product.High : Product.Low;
  }
  Symbol &Flag = Subtracts ? Borrow : Carry;
  Symbol In = ReadsFlag ? Flag : Zero;
  Outputs Result = apply(Subtracts ? Opcode::Subtract : Opcode::Add, First,
                         read(Sources.back()), In);
  bool IsOnlyFlag = count(Sources, "0") == int(Sources.size());
  To = IsOnlyFlag && !Subtracts ? In : Result.Low;
  if (IsOnlyFlag && Subtracts && In) {
    // A mask that the program lacks gets a name beyond its words.
    To = To.value_or(~*In);
    Masks[To] = In;
  }
  if (WritesFlag) {
    Carry = Borrow = Garbage;
    Flag = Result.High;
  }
  return true;
}

bool PTX::execute(StringRef Mnemonic, ArrayRef<StringRef> Written) {
  SmallVector<StringRef, 4> Operands(Written);
  if (Operands.size() < 2 || !Operands.back().consume_back(";"))
    return false;
  if (Mnemonic == "mov.b64")
    return unpack(Operands);
  Symbol *To = destination(Operands.front());
  if (!To)
    return executeSpecial(Mnemonic, Operands);

  ArrayRef<StringRef> Sources = ArrayRef(Operands).drop_front();
  auto Is = [&](StringRef Name, size_t Count) {
    return Mnemonic == Name && Sources.size() == Count;
  };
  auto Source = [&](unsigned I) { return read(Sources[I]); };
  std::optional<uint32_t> Last = decimal(Sources.back());
  if (Is("mov.u32", 1))
    *To = Source(0);
  else if (Is("mul.lo.u32", 2))
    *To = apply(Opcode::Multiply, Source(0), Source(1)).Low;
  else if (Is("mul.hi.u32", 2))
    *To = apply(Opcode::Multiply, Source(0), Source(1)).High;
  else if (Is("neg.s32", 1))
    *To = Masks[Source(0)];
  else if (Is("and.b32", 2) && Last && isMask_32(*Last))
    *To = apply(Opcode::LowBits, Source(0), Zero, Zero, countr_one(*Last)).Low;
  else if (Is("shf.r.clamp.b32", 3) && Last)
    *To = apply(Opcode::Extract, Source(0), Source(1), Zero, *Last).Low;
  else if (Is("selp.u32", 3) && Sources.back() == "%choice")
    *To = apply(Opcode::Select, Source(0), Source(1), Choice).Low;
  else
    return executeChain(Mnemonic, Sources, *To);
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

  for (unsigned Operand : Block.Arrays) {
    if (Operand >= P.Operands.size())
      return "the assembly has a bad place for an operand";
    Arrays.emplace_back();
    for (Word W : P.Operands[Operand])
      Arrays.back().push_back(Names[W]);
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
  bool IsPTX = Block.In == Assembly::PTX;
  if (P.WordBits != (IsPTX ? 32 : 64))
    return "the assembly is for another size of word";
  return IsPTX ? PTX(P, Block).run() : X86(P, Block).run();
}

} // namespace modfold::check
