// Operations are written in order. A carry stays in its flag until something
// would spoil it or wants it as a number, and only then moves to a register.

#include "modfold/Target/X86Assembly.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace modfold::word;

namespace modfold::x86 {
namespace {

enum Flag { CF, OF };

class Writer {
public:
  Writer(const Program &P, ArrayRef<Operation> Operations, unsigned Count,
         ArrayRef<Word> InFrame, ArrayRef<unsigned> Arrays)
      : P(P), Operations(Operations), R(P, Operations, Count, InFrame, Arrays) {
  }
  Assembly run();

private:
  const Operation &current() const { return Operations[Now]; }
  bool holdsCarry(Flag F) const;
  bool meetsAnotherChain() const;
  void save(Flag F);
  void spoilFlags();
  void putInCarryFlag(Word Bit);
  Flag startChain();
  void setCarry(Flag F, Word High);
  bool isDisposable(Word W) const { return R.find(W) && R.isDying(W); }
  void update(StringRef Mnemonic, Word Destination, Word Source,
              bool AllowImmediate);

  void add(Word A, Word B, Word Carry);
  void subtract(Word A, Word B, Word Borrow);
  void multiply(Word A, Word B);
  void multiplyLow(Word A, Word B);
  void lowBits(Word A, unsigned Bits);
  void extract(Word Low, Word High, unsigned Shift);
  void select(Word IfSet, Word IfClear, Word Bit);

  const Program &P;
  ArrayRef<Operation> Operations;
  Registers R;
  unsigned Now = 0;
  /// What each flag is known to equal: a carry, or Zero.
  std::optional<Word> Flags[2];
};

/// Whether a later operation wants what is in the flag, and has no other copy.
bool Writer::holdsCarry(Flag F) const {
  return Flags[F] && *Flags[F] != Zero && !R.isDying(*Flags[F]) &&
         !R.isPlaced(*Flags[F]);
}

/// Whether another addition comes before the current one's chain ends.
bool Writer::meetsAnotherChain() const {
  Word Carry = current().High;
  for (const Operation &O : Operations.drop_front(Now + 1)) {
    if (R.isDying(Carry) || is_contained({O.In[0], O.In[1]}, Carry) ||
        (O.Op != Opcode::Add && O.Op != Opcode::Multiply))
      return false;
    if (O.Op == Opcode::Add && O.In[2] != Carry)
      return true;
    if (O.Op == Opcode::Add)
      Carry = O.High;
  }
  return false;
}

void Writer::save(Flag F) {
  unsigned Register = R.allocate();
  R.write("movl", {"$$0", R.name(Register, 'k')});
  R.write(F == CF ? "setc" : "seto", R.name(Register, 'b'));
  R.define(Register, *Flags[F]);
}

void Writer::spoilFlags() {
  for (Flag F : {CF, OF}) {
    if (holdsCarry(F))
      save(F);
    Flags[F].reset();
  }
}

void Writer::putInCarryFlag(Word Bit) {
  if (Flags[CF] == Bit)
    return;
  if (Flags[OF] == Bit && !R.isPlaced(Bit))
    save(OF);
  spoilFlags();
  R.write("btl", {"$$0", R.name(R.load(Bit), 'k')});
  Flags[CF] = Bit;
}

void Writer::setCarry(Flag F, Word High) {
  Flags[F] = P.max(High) ? High : Zero;
}

/// Writes a two-address instruction whose result is the current Low.
void Writer::update(StringRef Mnemonic, Word Destination, Word Source,
                    bool AllowImmediate) {
  std::string From = R.source(Source, AllowImmediate);
  unsigned To = R.destination(Destination);
  R.write(Mnemonic, {Source == Destination ? R.name(To) : From, R.name(To)});
  R.define(To, current().Low);
}

/// The flag for a chain that begins here. It is clear if there are two chains.
Flag Writer::startChain() {
  for (auto [Free, Busy] : {std::pair(OF, CF), std::pair(CF, OF)})
    if (Flags[Free] == Zero && holdsCarry(Busy))
      return Free;
  spoilFlags();
  if (!meetsAnotherChain())
    return CF;
  // Even flags known to be clear are cleared, so that rows can overlap in time.
  if (std::optional<unsigned> Spare = R.spare())
    R.write("xorl", {R.name(*Spare, 'k'), R.name(*Spare, 'k')});
  else
    R.write("testl", {"%esp", "%esp"});
  Flags[CF] = Flags[OF] = Zero;
  return CF;
}

void Writer::add(Word A, Word B, Word Carry) {
  if (P.isConstant(A) ||
      (isDisposable(B) && (!isDisposable(A) || R.find(A) == R.RDX)))
    std::swap(A, B);
  Flag F = Carry == Zero ? startChain() : Flags[OF] == Carry ? OF : CF;
  if (Carry != Zero && F == CF)
    putInCarryFlag(Carry);
  if (holdsCarry(F))
    save(F);

  if (F == OF) {
    update("adoxq", A, B, /*AllowImmediate=*/false);
  } else if (holdsCarry(OF) || (Flags[OF] == Zero && meetsAnotherChain())) {
    update("adcxq", A, B, /*AllowImmediate=*/false);
  } else {
    update(Carry == Zero ? "addq" : "adcq", A, B, /*AllowImmediate=*/true);
    Flags[OF].reset();
  }
  setCarry(F, current().High);
}

void Writer::subtract(Word A, Word B, Word Borrow) {
  if (Borrow != Zero)
    putInCarryFlag(Borrow);
  spoilFlags();
  update(Borrow == Zero ? "subq" : "sbbq", A, B, /*AllowImmediate=*/true);
  setCarry(CF, current().High);
}

void Writer::multiplyLow(Word A, Word B) {
  spoilFlags();
  Word Low = current().Low;
  bool StartsRow = Now + 1 < Operations.size() &&
                   Operations[Now + 1].Op == Opcode::Multiply &&
                   Operations[Now + 1].In[0] == Low;
  if (!StartsRow)
    return update("imulq", A, B, /*AllowImmediate=*/true);
  R.loadRDX(A, /*Scratch=*/true);
  R.write("imulq", {R.source(B, /*AllowImmediate=*/true), R.name(R.RDX)});
  R.define(R.RDX, Low);
}

void Writer::multiply(Word A, Word B) {
  const Operation &O = current();
  if (R.isDying(O.High) && !holdsCarry(CF) && !holdsCarry(OF) &&
      R.find(A) != R.RDX && R.find(B) != R.RDX)
    return multiplyLow(A, B);

  // The factor that a row shares is the one that is needed again sooner.
  if (R.find(A) != R.RDX &&
      (R.find(B) == R.RDX ||
       (R.nextUse(B) < R.nextUse(A) && R.nextUse(B) <= Now + 4)))
    std::swap(A, B);
  R.loadRDX(A);
  std::string From = R.source(B);
  R.release(B);
  // With one register for both halves, mulx keeps the high one.
  unsigned High = R.allocate();
  unsigned Low = R.isDying(O.Low) ? High : R.allocate();
  R.write("mulxq", {From, R.name(Low), R.name(High)});
  R.define(Low, O.Low);
  R.define(High, O.High);
}

void Writer::lowBits(Word A, unsigned Bits) {
  spoilFlags();
  unsigned To = R.destination(A);
  if (Bits < 32) {
    R.write("andl", {"$$" + utostr((1U << Bits) - 1), R.name(To, 'k')});
  } else if (Bits == 32) {
    R.write("movl", {R.name(To, 'k'), R.name(To, 'k')});
  } else if (Bits == 63) {
    R.write("btrq", {"$$63", R.name(To)});
  } else {
    for (StringRef Shift : {"shlq", "shrq"})
      R.write(Shift, {"$$" + utostr(64 - Bits), R.name(To)});
  }
  R.define(To, current().Low);
}

void Writer::extract(Word Low, Word High, unsigned Shift) {
  spoilFlags();
  std::string Right = "$$" + utostr(Shift), Left = "$$" + utostr(64 - Shift);
  unsigned To;
  if (Low == Zero) {
    R.write("shlq", {Left, R.name(To = R.destination(High))});
  } else if (High == Zero) {
    R.write("shrq", {Right, R.name(To = R.destination(Low))});
  } else if (R.isDying(High)) {
    unsigned From = R.load(Low);
    R.write("shldq", {Left, R.name(From), R.name(To = R.destination(High))});
  } else {
    unsigned From = R.load(High);
    R.write("shrdq", {Right, R.name(From), R.name(To = R.destination(Low))});
  }
  R.define(To, current().Low);
}

void Writer::select(Word IfSet, Word IfClear, Word Bit) {
  putInCarryFlag(Bit);
  if (isDisposable(IfSet) && !isDisposable(IfClear))
    update("cmovncq", IfSet, IfClear, /*AllowImmediate=*/false);
  else
    update("cmovcq", IfClear, IfSet, /*AllowImmediate=*/false);
}

Assembly Writer::run() {
  for (; Now < Operations.size(); ++Now) {
    const Operation &O = current();
    auto [A, B, C, D] = O.In;
    for (Flag F : {CF, OF})
      if (Flags[F] != Zero && (Flags[F] == A || Flags[F] == B) &&
          !R.isPlaced(*Flags[F]))
        save(F);

    switch (O.Op) {
    case Opcode::Add:
      add(A, B, C);
      break;
    case Opcode::Subtract:
      subtract(A, B, C);
      break;
    case Opcode::Multiply:
      assert(C == Zero && D == Zero && "mulx has no addends");
      multiply(A, B);
      break;
    case Opcode::LowBits:
      lowBits(A, O.Shift);
      break;
    case Opcode::Extract:
      extract(A, B, O.Shift);
      break;
    case Opcode::Select:
      select(A, B, C);
      break;
    default:
      llvm_unreachable("the assembly is for integers in full radix");
    }
    if (Now + 1 == Operations.size())
      spoilFlags();
    R.advance();
  }
  return R.finish();
}

} // namespace

/// The operands that repay a register for their address: long ones that are
/// read most often.
static SmallVector<unsigned> worthAddressing(const Program &P,
                                             ArrayRef<Operation> Operations) {
  constexpr unsigned MinWords = 8, MaxArrays = 2;
  SmallVector<std::pair<int, unsigned>> ByReads;
  for (auto [Index, Operand] : enumerate(P.Operands)) {
    auto Has = [&Operand = Operand](Word W) {
      return is_contained(Operand, W);
    };
    if (Operand.size() >= MinWords && none_of(P.Result, Has))
      ByReads.emplace_back(
          -count_if(Operations,
                    [&](const Operation &O) { return any_of(O.In, Has); }),
          Index);
  }
  sort(ByReads);
  return to_vector(make_second_range(ArrayRef(ByReads).take_front(MaxArrays)));
}

Assembly writeAssembly(const Program &P, unsigned MaxRegisters, bool IsAlone) {
  BitVector Live = P.liveWords();
  std::vector<Operation> Operations;
  copy_if(P.Operations, std::back_inserter(Operations),
          [&](const Operation &O) { return Live[O.Low] || Live[O.High]; });
  // LLVM spills a long result on its way to memory unless it keeps a register.
  bool IsLong = P.Result.size() >= 8;
  SmallVector<unsigned> Arrays;
  if (IsAlone)
    Arrays = worthAddressing(P, Operations);
  // A function of its own has no base pointer.
  unsigned Count =
      Arrays.empty() ? MaxRegisters - IsLong : MaxRegisters + 1 - Arrays.size();
  Assembly Block = Writer(P, Operations, Count, {}, Arrays).run();

  // A second run numbers the operands that follow the registers, and puts
  // neighbouring words in neighbouring slots, which LLVM can fill in vectors.
  SmallVector<Word> InFrame;
  for (const Number &Operand : P.Operands)
    copy_if(Operand, std::back_inserter(InFrame),
            [&](Word W) { return Block.SlotsIn.contains(W); });
  return Writer(P, Operations, Block.NumRegisters, InFrame, Arrays).run();
}

} // namespace modfold::x86
