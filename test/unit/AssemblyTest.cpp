// Shows that the check of assembly can fail. Each mutant of the text runs
// on numbers, and the symbolic executor must reject it if any result is wrong.

#include "modfold/Check/Check.h"
#include "modfold/Kernel/BuildRecipe.h"
#include "modfold/Kernel/WordBuilder.h"
#include "modfold/Target/Targets.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"
#include <gtest/gtest.h>
#include <map>
#include <random>

using namespace llvm;
using namespace modfold;
using namespace modfold::word;

namespace {

/// The instructions that the plugin writes, as Intel's manual describes them.
class Processor {
public:
  Processor(const Assembly &Block, uint64_t Seed) : Block(Block), Junk(Seed) {}

  uint64_t &reg(unsigned Number) { return at("${" + utostr(Number) + ":q}"); }
  uint64_t &slot(unsigned Number) { return word(0, Number); }
  /// Array 0 is the frame.
  uint64_t &word(unsigned Array, unsigned Number) {
    return at(itostr(8 * int(Number) - 8) + "+${" +
              utostr(Block.NumRegisters + Array) + ":H}");
  }
  void run() {
    for (StringRef Line : split(Block.Text, "\n\t"))
      execute(Line.split(' ').first,
              to_vector(split(Line.split(' ').second, ", ")));
  }

private:
  using Double = __uint128_t;

  uint64_t &at(std::string Name) {
    if (Name.front() == '$' && Name.back() == '}')
      Name.end()[-2] = 'q';
    return Places.try_emplace(Name, Junk()).first->second;
  }
  uint64_t read(StringRef Operand) {
    int64_t Number;
    if (Operand.starts_with("$$") && to_integer(Operand.substr(2), Number))
      return Number;
    if (Operand.consume_back(":p}(%rip)") &&
        to_integer(Operand.substr(2), Number))
      return Block
          .Constants[Number - Block.NumRegisters - 1 - Block.Arrays.size()];
    return at(Operand.str());
  }
  void execute(StringRef Name, ArrayRef<StringRef> Operands);

  const Assembly &Block;
  std::mt19937_64 Junk;
  std::map<std::string, uint64_t> Places;
  bool CF = Junk() & 1, OF = Junk() & 1;
};

void Processor::execute(StringRef Name, ArrayRef<StringRef> Operands) {
  uint64_t From = read(Operands.front()), &To = at(Operands.back().str());
  uint64_t Middle = Operands.size() == 3 ? read(Operands[1]) : 0;
  auto Chain = [&](Double Total, bool &Flag) {
    To = Total;
    Flag = Total >> 64 & 1;
  };
  bool Before[] = {CF, OF};
  if (Name.starts_with("sh") || Name.starts_with("bt") || Name == "imulq" ||
      is_contained({"addq", "adcq", "subq", "sbbq"}, Name))
    CF = Junk() & 1, OF = Junk() & 1;
  if (is_contained({"testl", "xorl", "andl"}, Name))
    CF = OF = false;

  if (Name == "mulxq") {
    Double Product = Double(reg(0)) * From;
    at(Operands[1].str()) = Product;
    To = Product >> 64;
  } else if (Name == "addq" || Name == "adcq" || Name == "adcxq") {
    Chain(Double(To) + From + (Name != "addq" && Before[0]), CF);
  } else if (Name == "adoxq") {
    Chain(Double(To) + From + Before[1], OF);
  } else if (Name == "subq" || Name == "sbbq") {
    Chain(Double(To) - From - (Name == "sbbq" && Before[0]), CF);
  } else if (Name == "btl") {
    CF = To >> From & 1;
  } else if (Name != "testl") {
    unsigned By = From % 64;
    To =
        std::map<StringRef, uint64_t>{
            {"movq", From},
            {"movl", uint32_t(From)},
            {"xorl", uint32_t(To ^ From)},
            {"andl", uint32_t(To & From)},
            {"imulq", To * From},
            {"btrq", To & ~(uint64_t(1) << By)},
            {"shlq", To << By},
            {"shrq", To >> By},
            {"shldq", (Double(To) << 64 | Middle) << By >> 64},
            {"shrdq", (Double(Middle) << 64 | To) >> By},
            {"setc", To >> 8 << 8 | CF},
            {"seto", To >> 8 << 8 | OF},
            {"cmovcq", CF ? From : To},
            {"cmovncq", CF ? To : From}}
            .at(Name);
  }
}

/// The same for PTX. As in the hardware, the flag holds a borrow inverted.
class Thread {
public:
  Thread(const Assembly &Block, uint64_t Seed) : Block(Block), Junk(Seed) {}

  uint64_t &reg(unsigned Number) { return at("$" + utostr(Number)); }
  uint64_t &slot(unsigned Number) { return at("%w" + utostr(Number)); }
  void run() {
    for (StringRef Line : split(Block.Text, "\n\t"))
      execute(Line.split(' ').first,
              to_vector(split(Line.drop_back().split(' ').second, ", ")));
  }

private:
  uint64_t &at(StringRef Name) {
    return Places.try_emplace(Name, uint32_t(Junk())).first->second;
  }
  void execute(StringRef Name, ArrayRef<StringRef> Operands);

  const Assembly &Block;
  std::mt19937_64 Junk;
  StringMap<uint64_t> Places;
  bool Flag = Junk() & 1;
};

void Thread::execute(StringRef Name, ArrayRef<StringRef> Operands) {
  if (Name == "mov.b64") {
    uint64_t Both = at(Operands[2]);
    at(Operands[0].ltrim('{')) = uint32_t(Both);
    at(Operands[1].rtrim('}')) = Both >> 32;
    return;
  }
  uint64_t In[3] = {};
  for (auto [Value, Operand] : zip(In, Operands.drop_front()))
    if (!to_integer(Operand, Value))
      Value = at(Operand);
  auto [A, B, C] = In;
  StringRef Stem = Name.split('.').first;
  uint64_t Half = uint32_t(A * B >> (Name.contains(".hi") ? 32 : 0));
  const std::pair<StringRef, uint64_t> Results[] = {
      {"add", A + B},
      {"addc", A + B + Flag},
      {"sub", A + uint32_t(~B) + 1},
      {"subc", A + uint32_t(~B) + Flag},
      {"mul", Half},
      {"mad", Half + C},
      {"madc", Half + C + Flag},
      {"mov", A},
      {"neg", -A},
      {"and", A & B},
      {"shf", (B << 32 | A) >> std::min<uint64_t>(C, 32)},
      {"setp", (A != B) == Name.contains(".ne")},
      {"selp", C & 1 ? A : B}};
  const auto *Found =
      find_if(Results, [&](const auto &Each) { return Each.first == Stem; });
  ASSERT_NE(Found, std::end(Results)) << Name.str();
  at(Operands[0]) = Name.contains(".wide") ? A * B : uint32_t(Found->second);
  if (Name.contains(".cc"))
    Flag = Found->second >> 32;
}

/// Words of all ones or all zeros, where carries go wrong, or random ones.
BigInt edgeOperand(const BigInt &Max, std::mt19937_64 &Random) {
  BigInt X;
  for (unsigned Bits = 0; Bits < Max.bits(); Bits += 64) {
    uint64_t Choices[] = {0, UINT64_MAX, UINT64_MAX, Random(), Random()};
    X = (X << 64) + BigInt::fromUnsigned(APInt(64, Choices[Random() % 5]));
  }
  return std::min(X.low(Max.bits()), Max);
}

template <typename Machine>
bool isRight(const KernelSpec &Spec, const Program &P, const Assembly &Block) {
  std::mt19937_64 Random(1);
  for (unsigned Trial = 0; Trial < 40; ++Trial) {
    SmallVector<BigInt> Operands;
    for (const BigInt &Max : Spec.OperandMax)
      Operands.push_back(edgeOperand(Max, Random));
    std::vector<uint64_t> Words = P.trace(Operands);
    Machine CPU(Block, Random());
    for (auto [W, Number] : Block.RegistersIn)
      CPU.reg(Number) = Words[W];
    for (auto [W, Number] : Block.SlotsIn)
      CPU.slot(Number) = Words[W];
    if constexpr (std::is_same_v<Machine, Processor>)
      for (auto [Array, Operand] : enumerate(Block.Arrays))
        for (auto [Number, W] : enumerate(P.Operands[Operand]))
          CPU.word(Array + 1, Number) = Words[W];
    CPU.run();
    for (auto [W, Number] : Block.RegistersOut)
      if (CPU.reg(Number) != Words[W])
        return false;
    for (auto [W, Number] : Block.SlotsOut)
      if (CPU.slot(Number) != Words[W])
        return false;
  }
  return true;
}

struct Edit {
  const char *Kind, *From, *To;
};
constexpr Edit X86Edits[] = {
    {"adox for adcx", "^adcxq", "adoxq"},
    {"adcx for adox", "^adoxq", "adcxq"},
    {"a dropped carry", "^adcx?q", "addq"},
    {"a dropped borrow", "^sbbq", "subq"},
    {"the opposite condition", "^cmovcq", "cmovncq"},
    {"a dropped instruction", ".*", "movq ${0:q}, ${0:q}"},
    {"swapped registers", R"((\$\{[0-9]+:q\}), (\$\{[0-9]+:q\})$)",
     R"(\2, \1)"},
    {"another register", R"(\$\{[0-9]+:)", "${1:"},
    {"another slot", R"(-?[0-9]+\+)", "-8+"},
};
constexpr Edit PTXEdits[] = {
    {"a carry not read", "^(add|sub|mad)c", R"(\1)"},
    {"a carry not written", R"(\.cc)", ""},
    {"a stale carry", R"(^(add|sub|mad)\.)", R"(\1c.)"},
    {"add for sub", "^sub", "add"},
    {"the other half", R"(\.hi)", ".lo"},
    {"the opposite condition", R"(\.ne)", ".eq"},
    {"swapped halves", R"(\{(.*), (.*)\})", R"({\2, \1})"},
    {"a dropped instruction", ".*", "mov.u32 %w0, 0;"},
    {"swapped operands", ", ([^,]+), ([^,;]+)", R"(, \2, \1)"},
    {"another source", ", %w[0-9]+", ", %w20"},
    {"another destination", " [^,]+,", " $8,"},
    {"another constant", " [0-9]+;", " 7;"},
};

std::vector<KernelSpec> products(unsigned DenseBits) {
  auto Two = BigInt::powerOfTwo;
  BigInt P25519 = Two(255) - 19, Dense = Two(DenseBits - 3) / 7 * 4 + 1,
         Full = Two(256) - 1;
  Dense += int(!Dense.isOdd());
  return {{Strategy::Crandall, P25519, 0, {Full, Full}, {{1, {0, 1}}}, Full},
          {Strategy::Crandall, P25519, 0, {Full}, {{1, {0, 0}}}, P25519 - 1},
          {Strategy::Montgomery,
           Dense,
           DenseBits,
           {Dense, Dense},
           {{1, {0, 1}, true}},
           Dense - 1}};
}

template <typename Machine>
void expectRejections(const Target &T, ArrayRef<KernelSpec> Specs,
                      ArrayRef<Edit> Edits, bool IsAlone = false) {
  std::map<StringRef, unsigned> Wrong;
  for (const KernelSpec &Spec : Specs) {
    Program P = T.represent(buildRecipe(Spec, T.pricing()));
    const Assembly Sound = T.assemblyFor(P, IsAlone).value_or(Assembly());
    ASSERT_EQ(check::checkAssembly(P, Sound), std::nullopt);
    ASSERT_TRUE(isRight<Machine>(Spec, P, Sound));

    SmallVector<std::string> Lines(split(Sound.Text, "\n\t"));
    for (std::string &Line : Lines)
      for (auto [Kind, From, To] : Edits) {
        std::string Old = std::exchange(Line, Regex(From).sub(To, Line));
        Assembly Mutant = Sound;
        Mutant.Text = join(Lines, "\n\t");
        if (Line != Old && !isRight<Machine>(Spec, P, Mutant)) {
          ++Wrong[Kind];
          EXPECT_TRUE(check::checkAssembly(P, Mutant))
              << Old << " became " << Line;
        }
        Line = Old;
      }
  }
  for (const Edit &Each : Edits) {
    EXPECT_GT(Wrong[Each.Kind], 0U) << Each.Kind;
    std::printf("%-26s %6u wrong\n", Each.Kind, Wrong[Each.Kind]);
  }
}

TEST(AssemblyCheck, RejectsEveryWrongX86Mutant) {
  expectRejections<Processor>(adxTarget(/*MovesLocals=*/false), products(384),
                              X86Edits);
}

TEST(AssemblyCheck, RejectsWrongReadsOfOperandsInPlace) {
  constexpr Edit Edits[] = {{"another word", R"(-?[0-9]+\+)", "8+"},
                            {"another array", "13:H", "14:H"},
                            {"the frame for an array", "1[34]:H", "12:H"}};
  expectRejections<Processor>(adxTarget(/*MovesLocals=*/false),
                              products(512).back(), Edits, /*IsAlone=*/true);
}

TEST(AssemblyCheck, RejectsEveryWrongPTXMutant) {
  std::vector<KernelSpec> Specs = products(128);
  // A carry waits in a register across the zero words of this modulus.
  BigInt Sparse = BigInt::powerOfTwo(127) + BigInt::powerOfTwo(96) - 1;
  Specs[0] = {Strategy::Montgomery, Sparse,    128, {Sparse, Sparse},
              {{1, {0, 1}, true}},  Sparse - 1};
  Specs.push_back({Strategy::Barrett,
                   Sparse,
                   0,
                   {Sparse, Sparse},
                   {{1, {0}}, {-1, {1}}},
                   Sparse - 1});
  // A quotient puts a saved borrow back in the flag.
  Specs.push_back({Strategy::Barrett,
                   Sparse,
                   0,
                   {Sparse << 64},
                   {{1, {0}}},
                   BigInt::powerOfTwo(64)});
  Specs.back().Quotient = true;
  expectRejections<Thread>(nvptxTarget("sm_90"), Specs, PTXEdits);
}

TEST(AssemblyCheck, TellsABorrowFromItsMask) {
  Program P;
  P.WordBits = P.LimbBits = 32;
  Builder B(P);
  Number X = B.operand(BigInt::ones(128));
  P.Result = {B.subtract(X[0], X[1], B.subtract(X[2], X[3]).High).High};
  Assembly Block = nvptxTarget("sm_90")
                       .assemblyFor(P, /*IsAlone=*/false)
                       .value_or(Assembly());
  ASSERT_EQ(check::checkAssembly(P, Block), std::nullopt);
  Block.Text = Regex("neg.s32").sub("mov.u32", Block.Text);
  EXPECT_TRUE(check::checkAssembly(P, Block));
}

/// LLVM may keep using an input's register, which no result would show.
TEST(AssemblyCheck, RejectsPTXThatWritesToAnInput) {
  const Target &T = nvptxTarget("sm_90");
  Program P = T.represent(buildRecipe(products(128).back(), T.pricing()));
  Assembly Block = T.assemblyFor(P, /*IsAlone=*/false).value_or(Assembly());
  ASSERT_EQ(check::checkAssembly(P, Block), std::nullopt);
  Block.Text += "\n\tmov.u32 $" + utostr(Block.NumRegisters - 1) + ", 0;";
  EXPECT_TRUE(check::checkAssembly(P, Block));
}

} // namespace
