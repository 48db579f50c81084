#include "modfold/IR/Options.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Debug.h"
#include <deque>

using namespace llvm;

namespace modfold {
namespace {

struct PositiveParser : cl::parser<unsigned> {
  using parser::parser;
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  bool parse(cl::Option &O, StringRef, StringRef Text, unsigned &Number) {
    return (Text.getAsInteger(10, Number) || !Number) &&
           O.error("'" + Text + "' is not a positive whole number");
  }
};

cl::OptionCategory Category("ModFold options");

/// The options write here, and take their defaults from here.
Options Given;

struct Switch : cl::opt<bool, true> {
  Switch(StringRef Name, bool &Home, StringRef Help)
      : opt(Name, cl::location(Home), cl::desc(Help), cl::cat(Category)) {}
};

/// For measurements and tests, so -help leaves it out.
struct Ablation : Switch {
  Ablation(StringRef Name, bool &Home, StringRef Help)
      : Switch(Name, Home, Help) {
    setHiddenFlag(cl::Hidden);
  }
};

#ifndef NDEBUG
// A release build of LLVM has no -debug-only.
cl::list<std::string>
    DebugTypes("modfold-debug", cl::Hidden, cl::CommaSeparated,
               cl::cat(Category), cl::desc("Log the decisions of these passes"),
               cl::callback([](const std::string &Type) {
                 static std::deque<std::string> Names;
                 static std::vector<const char *> Types;
                 Types.push_back(Names.emplace_back(Type).c_str());
                 setCurrentDebugTypes(Types.data(), Types.size());
                 DebugFlag = true;
               }));
#endif

// No one can force Strategy::Plain, so it stands for "auto".
cl::opt<Strategy> ForcedStrategy(
    "modfold-strategy", cl::desc("Reduction strategy"), cl::cat(Category),
    cl::init(Strategy::Plain),
    cl::values(clEnumValN(Strategy::Plain, "auto", "The cheapest"),
               clEnumValN(Strategy::Crandall, "crandall", "For 2^n - c"),
               clEnumValN(Strategy::Solinas, "solinas", "For sparse moduli"),
               clEnumValN(Strategy::Montgomery, "montgomery", "For odd moduli"),
               clEnumValN(Strategy::Barrett, "barrett", "For any modulus")));

cl::opt<unsigned, true, PositiveParser>
    MaxFolds("modfold-max-folds", cl::cat(Category),
             cl::location(Given.MaxFolds), cl::Hidden,
             cl::desc("Stop after this many Crandall folds and leave a urem"));

Ablation Incomplete("modfold-incomplete", Given.Incomplete,
                    "Leave values partly reduced where only a residue matters");
Ablation AcrossPhis("modfold-across-phis", Given.AcrossPhis,
                    "Keep values partly reduced across phis, memory and calls");
Ablation ShareReductions("modfold-share-reductions", Given.ShareReductions,
                         "Give a sum of products one reduction");
Ablation CommonSubexpressions("modfold-cse", Given.CommonSubexpressions,
                              "Compute congruent expressions once");
Ablation CombineTerms("modfold-combine-terms", Given.CombineTerms,
                      "Merge additions and small multiples into one kernel");
Ablation Exponentiation("modfold-exponentiation", Given.Exponentiation,
                        "Give constant powers a short addition chain");
Ablation Inversion("modfold-inversion", Given.Inversion,
                   "Compute the power p - 2 modulo a prime p with divsteps");
Ablation Schedule("modfold-schedule", Given.Schedule,
                  "Order independent kernels for locality");
Ablation Vectorize("modfold-vectorize", Given.Vectorize,
                   "Use vector lanes where they pay");
Ablation Repair("modfold-repair", Given.Repair,
                "Take secrets out of branches, addresses and divisions");
Switch Strict("modfold-strict", Given.Strict,
              "Make a remaining wide division or a fallback an error");

Switch
    Dispatch("modfold-dispatch", Given.Dispatch,
             "Compile for several x86-64 processors, and choose at run time");

Switch VariableTime("modfold-variable-time", Given.VariableTime,
                    "The code has no secrets: give up constant time for speed");

Ablation
    BinaryFields("modfold-binary-fields", Given.BinaryFields,
                 "Recognise products and remainders of polynomials over GF(2)");

cl::opt<WordModuliMode, true> WordModuli(
    "modfold-word-moduli", cl::desc("Which divisions of a word are taken"),
    cl::cat(Category), cl::location(Given.WordModuli),
    cl::values(clEnumValN(WordModuliMode::Auto, "auto",
                          "Those that reduce products or field values"),
               clEnumValN(WordModuliMode::All, "all", "Every one"),
               clEnumValN(WordModuliMode::Off, "off", "None")));

cl::opt<LoweringMode, true> Lowering(
    "modfold-lowering", cl::desc("How wide arithmetic is lowered"),
    cl::cat(Category), cl::location(Given.Lowering),
    cl::values(
        clEnumValN(LoweringMode::Auto, "auto", "For each function's CPU"),
        clEnumValN(LoweringMode::Portable, "portable", "To word-size IR"),
        clEnumValN(LoweringMode::None, "none", "Not at all: keep wide IR")));

cl::opt<RISCVMac, true>
    Mac("modfold-riscv-mac", cl::desc("RV64 multiply-add extension"),
        cl::cat(Category), cl::location(Given.Mac),
        cl::values(clEnumValN(RISCVMac::None, "none", "Standard instructions"),
                   clEnumValN(RISCVMac::Full, "full", "maddlu, maddhu, cadd"),
                   clEnumValN(RISCVMac::Reduced, "reduced",
                              "madd57lu, madd57hu, sraiadd")));

cl::opt<LaneCount, true> Lanes(
    "modfold-lanes", cl::desc("Wide numbers in one vector"), cl::cat(Category),
    cl::location(Given.Lanes), cl::Hidden,
    cl::values(clEnumValN(LaneCount::Auto, "auto", "The cost model's choice"),
               clEnumValN(LaneCount::Four, "4", "Four, whatever it costs"),
               clEnumValN(LaneCount::Eight, "8", "Eight, whatever it costs")));

cl::opt<RadixMode, true> Radix(
    "modfold-radix", cl::desc("Limb size"), cl::cat(Category),
    cl::location(Given.Radix),
    cl::values(clEnumValN(RadixMode::Auto, "auto", "The target's choice"),
               clEnumValN(RadixMode::Full, "full", "Whole words"),
               clEnumValN(RadixMode::Reduced, "reduced", "With spare bits")));

} // namespace

Options options() {
  Options O = Given;
  if (ForcedStrategy != Strategy::Plain)
    O.ForcedStrategy = ForcedStrategy;
  return O;
}

} // namespace modfold
