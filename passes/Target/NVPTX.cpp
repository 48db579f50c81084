// NVIDIA GPUs. LLVM does not track PTX's carry flag, so a kernel is one block
// of assembly. ptxas allocates its registers, and fuses each mad.lo.cc with the
// madc.hi.cc after it into one wide multiply-add.

#include "modfold/Target/Barriers.h"
#include "modfold/Target/Targets.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace modfold::word;

namespace modfold {
namespace {

/// Every word has a register of its own. A carry stays in the flag, and is
/// copied to its register only if something else has to read it.
class Writer {
public:
  explicit Writer(const Program &P);
  Assembly run();

private:
  std::string name(Word W) const;
  std::string read(Word W);
  void write(const Twine &Mnemonic, ArrayRef<std::string> Operands);
  void saveFlag();
  bool isAddedAt(Word W, size_t Index) const;
  void multiply(size_t Index);
  void chain(const Operation &O);
  void select(const Operation &O);

  const Program &P;
  std::vector<Operation> Operations;
  std::vector<unsigned> UsesLeft;
  /// Whether a word is more than the condition of selects.
  BitVector IsNumber;
  Assembly Block;
  /// The product whose halves the next additions compute for themselves.
  Operation Fused;
  Word Flag = Zero, Choice = Zero;
  bool IsBorrow = false, IsSaved = true;
};

Writer::Writer(const Program &P)
    : P(P), UsesLeft(P.Words.size()), IsNumber(P.Words.size()) {
  BitVector Live = P.liveWords();
  for (const Operation &O : P.Operations)
    if (Live[O.Low] || Live[O.High]) {
      Operations.push_back(O);
      for (Word W : O.In)
        ++UsesLeft[W];
      for (Word W : ArrayRef(O.In).take_front(O.Op == Opcode::Select ? 2 : 3))
        IsNumber.set(W);
    }
  Block.In = Assembly::PTX;
  Block.NumSlots = P.Words.size();
  Block.NumRegisters = 0;
  for (Word W : P.Result)
    if (!P.isConstant(W) && !Block.RegistersOut.contains(W)) {
      Block.RegistersOut[W] = Block.NumRegisters++;
      ++UsesLeft[W];
      IsNumber.set(W);
    }
  for (const Number &Operand : P.Operands)
    for (Word W : Operand)
      if (Live[W])
        Block.RegistersIn[W] = Block.NumRegisters++;
}

std::string Writer::name(Word W) const {
  if (Block.RegistersIn.contains(W))
    return '$' + utostr(Block.RegistersIn.lookup(W));
  return P.isConstant(W) ? utostr(P.max(W)) : "%w" + utostr(W);
}

std::string Writer::read(Word W) {
  if (W == Flag)
    saveFlag();
  --UsesLeft[W];
  return name(W);
}

void Writer::write(const Twine &Mnemonic, ArrayRef<std::string> Operands) {
  Block.Text += (Block.Text.empty() ? "" : "\n\t") + Mnemonic.str() + ' ' +
                join(Operands, ", ") + ';';
}

void Writer::saveFlag() {
  if (std::exchange(IsSaved, true) || !UsesLeft[Flag])
    return;
  write(IsBorrow ? "subc.u32" : "addc.u32", {name(Flag), "0", "0"});
  // A borrow comes out as a mask, which is as good as a bit for a select.
  if (IsBorrow && IsNumber[Flag])
    write("neg.s32", {name(Flag), name(Flag)});
}

/// Whether the only use of \p W is as an addend of that operation.
bool Writer::isAddedAt(Word W, size_t Index) const {
  return UsesLeft[W] == 1 && Index < Operations.size() &&
         Operations[Index].Op == Opcode::Add &&
         is_contained(ArrayRef(Operations[Index].In).take_front(2), W);
}

void Writer::multiply(size_t Index) {
  const Operation &O = Operations[Index];
  assert(O.In[2] == Zero && O.In[3] == Zero && "paired rows have no addends");
  std::string A = read(O.In[0]), B = read(O.In[1]);
  if (isAddedAt(O.Low, Index + 1) &&
      (!UsesLeft[O.High] || isAddedAt(O.High, Index + 2))) {
    Fused = O;
    return;
  }
  if (UsesLeft[O.Low] && UsesLeft[O.High]) {
    write("mul.wide.u32", {"%pair", A, B});
    write("mov.b64", {'{' + name(O.Low), name(O.High) + '}', "%pair"});
  } else if (UsesLeft[O.Low]) {
    write("mul.lo.u32", {name(O.Low), A, B});
  } else {
    write("mul.hi.u32", {name(O.High), A, B});
  }
}

void Writer::chain(const Operation &O) {
  auto [A, B, Carry, Unused] = O.In;
  auto IsFused = [&](Word W) {
    return W != Zero && (W == Fused.Low || W == Fused.High);
  };
  if (IsFused(B))
    std::swap(A, B);
  SmallVector<std::string, 4> Operands = {name(O.Low), read(A), read(B)};
  if (IsFused(A)) {
    Operands[1] = name(Fused.In[1]);
    Operands.insert(Operands.begin() + 1, name(Fused.In[0]));
  }

  bool Subtracts = O.Op == Opcode::Subtract, CarriesOut = UsesLeft[O.High];
  if (Carry != Zero && (Carry != Flag || IsBorrow != Subtracts)) {
    saveFlag();
    if (Subtracts)
      write("sub.cc.u32", {"%unused", "0", name(Carry)});
    else
      write("add.cc.u32", {"%unused", name(Carry), utostr(UINT32_MAX)});
    std::tie(Flag, IsBorrow) = std::pair(Carry, Subtracts);
  }
  --UsesLeft[Carry];
  if (CarriesOut) {
    saveFlag();
    std::tie(Flag, IsBorrow, IsSaved) = std::tuple(O.High, Subtracts, false);
  }
  std::string Mnemonic = IsFused(A) ? "mad" : Subtracts ? "sub" : "add";
  if (Carry != Zero)
    Mnemonic += 'c';
  if (IsFused(A))
    Mnemonic += A == Fused.Low ? ".lo" : ".hi";
  write(Mnemonic + (CarriesOut ? ".cc.u32" : ".u32"), Operands);
}

void Writer::select(const Operation &O) {
  std::string Bit = read(O.In[2]);
  if (std::exchange(Choice, O.In[2]) != O.In[2])
    write("setp.ne.u32", {"%choice", Bit, "0"});
  write("selp.u32", {name(O.Low), read(O.In[0]), read(O.In[1]), "%choice"});
}

Assembly Writer::run() {
  for (auto [Index, O] : enumerate(Operations))
    switch (O.Op) {
    case Opcode::Add:
    case Opcode::Subtract:
      chain(O);
      break;
    case Opcode::Multiply:
      multiply(Index);
      break;
    case Opcode::LowBits:
      write("and.b32", {name(O.Low), read(O.In[0]),
                        utostr(maskTrailingOnes<uint32_t>(O.Shift))});
      break;
    case Opcode::Extract:
      write("shf.r.clamp.b32",
            {name(O.Low), read(O.In[0]), read(O.In[1]), utostr(O.Shift)});
      break;
    case Opcode::Select:
      select(O);
      break;
    default:
      llvm_unreachable("the assembly is for integers in full radix");
    }
  for (auto [W, Register] : Block.RegistersOut)
    write("mov.u32", {'$' + utostr(Register), read(W)});
  return std::move(Block);
}

class NVPTX : public Target {
public:
  /// A wide multiply-add is one instruction but three word operations, which
  /// allows for its lower throughput.
  explicit NVPTX(bool HasFunnelShift)
      : Target("nvptx", {32,
                         Scanning::PairedRows,
                         {/*HighHalf=*/0, /*Addend=*/0, /*Carry=*/0,
                          /*CarryAsNumber=*/1, /*Select=*/0}}),
        HasFunnelShift(HasFunnelShift) {}

  /// A call would move its operands through local memory.
  InliningLimits inliningLimits() const override {
    InliningLimits Limits;
    Limits.AllowsCalls = false;
    return Limits;
  }

  /// Masks cost twice as much, and LLVM may turn its own select into a branch.
  WordValues select(IRBuilderBase &B, Value *Bit, ArrayRef<Value *> IfSet,
                    ArrayRef<Value *> IfClear) const override {
    Value *Predicate = B.CreateIsNotNull(Bit);
    WordValues Chosen;
    for (auto [Set, Clear] : zip_equal(IfSet, IfClear))
      Chosen.push_back(callAssembly(B, "selp.u32 $0, $1, $2, $3;", "=r,r,r,b",
                                    {Set, Clear, Predicate}, B.getInt32Ty(),
                                    1));
    return Chosen;
  }

  /// Without a chain of carries, LLVM does as well and can simplify across
  /// kernels.
  std::optional<Assembly> assemblyFor(const Program &P,
                                      bool IsAlone) const override {
    BitVector Live = P.liveWords();
    auto Has = [&](auto IsWanted) {
      return any_of(P.Operations, [&](const Operation &O) {
        return IsWanted(O) && (Live[O.Low] || Live[O.High]);
      });
    };
    auto TakesCarry = [](const Operation &O) {
      return (O.Op == Opcode::Add || O.Op == Opcode::Subtract) &&
             O.In[2] != Zero;
    };
    auto Funnels = [](const Operation &O) { return O.Op == Opcode::Extract; };
    if (!Has(TakesCarry) || (!HasFunnelShift && Has(Funnels)))
      return std::nullopt;
    return Writer(P).run();
  }

  WordValues emitAssembly(IRBuilderBase &B, const Program &P,
                          const Assembly &Block, ArrayRef<WordValues> Operands,
                          ArrayRef<Value *> Arrays) const override {
    std::vector<Value *> Values = initialValues(B, P, Operands);
    SmallVector<StringRef> Constraints(Block.RegistersOut.size(), "=&r");
    Constraints.append(Block.RegistersIn.size(), "r");
    WordValues Inputs;
    for (auto [W, Register] : Block.RegistersIn)
      Inputs.push_back(Values[W]);
    std::string Scope =
        "{\n\t.reg .u32 %w<" + utostr(Block.NumSlots) +
        ">, %unused;\n\t.reg .u64 %pair;\n\t.reg .pred %choice;\n\t" +
        Block.Text + "\n\t}";
    WordValues Outputs =
        resultsOf(B, callAssembly(B, Scope, join(Constraints, ","), Inputs,
                                  B.getInt32Ty(), Block.RegistersOut.size()));
    for (auto [W, Register] : Block.RegistersOut)
      Values[W] = Outputs[Register];
    return WordValues(map_range(P.Result, [&](Word W) { return Values[W]; }));
  }

private:
  bool HasFunnelShift;
};

} // namespace

const Target &nvptxTarget(StringRef Processor) {
  static const NVPTX Early(false), Later(true);
  // IR that names no processor may yet be compiled for the earliest.
  unsigned Capability = 0;
  if (Processor.consume_front("sm_"))
    Processor.consumeInteger(10, Capability);
  return Capability >= 32 ? Later : Early;
}

} // namespace modfold
