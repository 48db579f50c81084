#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Options.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/Debug.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-diagnostics"

namespace modfold {

bool Diagnostics::isNew(const Function &In, const DebugLoc &At,
                        const Twine &Message) {
  const DILocation *Location = At;
  std::string Place =
      Location
          ? (Location->getFilename() + ":" + Twine(Location->getLine())).str()
          : In.getName().str();
  LLVM_DEBUG(dbgs() << Place << ": " << Message << "\n");
  return Said.insert((Place + ":" + Message).str()).second;
}

template <typename Remark>
void Diagnostics::remark(const Instruction &At, StringRef Name,
                         const Twine &Message) {
  if (isNew(*At.getFunction(), At.getDebugLoc(), Message))
    At.getContext().diagnose(Remark("modfold", Name, &At) << Message.str());
}

void Diagnostics::applied(const Instruction &At, StringRef Name,
                          const Twine &Message) {
  // A conversion at a phi has no line, and repeats what its neighbours say.
  const DebugLoc &Location = At.getDebugLoc();
  if (!At.getFunction()->getSubprogram() || (Location && Location.getLine()))
    remark<OptimizationRemark>(At, Name, Message);
}

void Diagnostics::missed(const Instruction &At, StringRef Name,
                         const Twine &Message) {
  remark<OptimizationRemarkMissed>(At, Name, Message);
}

void Diagnostics::onLoop(const Function &In, const DebugLoc &At, bool IsWidened,
                         const Twine &Message) {
  if (!isNew(In, At, Message))
    return;
  if (IsWidened)
    In.getContext().diagnose(
        OptimizationRemark("modfold", "Widened", At, &In.front())
        << Message.str());
  else
    In.getContext().diagnose(
        OptimizationRemarkMissed("modfold", "NotWidened", At, &In.front())
        << Message.str());
}

void Diagnostics::noticed(const Instruction &At, StringRef Name,
                          const Twine &Message) {
  remark<OptimizationRemarkAnalysis>(At, Name, Message);
}

static void report(const Function &In, const DebugLoc &At, const Twine &Message,
                   DiagnosticSeverity Severity) {
  // What the compiler made has line zero, and is shown at its function.
  In.getContext().diagnose(DiagnosticInfoUnsupported(
      In, "modfold: " + Message,
      At && At.getLine() ? DiagnosticLocation(At)
                         : DiagnosticLocation(In.getSubprogram()),
      Severity));
}

void Diagnostics::fallback(const Instruction &At, const Twine &Message) {
  if (isNew(*At.getFunction(), At.getDebugLoc(), Message))
    report(*At.getFunction(), At.getDebugLoc(), Message,
           options().Strict ? DS_Error : DS_Warning);
}

namespace {

struct ModuleDiagnostic : DiagnosticInfo {
  ModuleDiagnostic(const Twine &Message, DiagnosticSeverity Severity)
      : DiagnosticInfo(DK_FirstPluginKind, Severity), Message(Message.str()) {}
  void print(DiagnosticPrinter &Out) const override {
    Out << "modfold: " << Message;
  }
  std::string Message;
};

} // namespace

void Diagnostics::fallback(LLVMContext &Context, const Twine &Message) {
  if (Said.insert(Message.str()).second)
    Context.diagnose(
        ModuleDiagnostic(Message, options().Strict ? DS_Error : DS_Warning));
}

void Diagnostics::costlyConstantTime(const Instruction &At, const Twine &What) {
  missed(At, "ConstantTime",
         What +
             " for constant time, which may be slower than LLVM's code; if "
             "it has no secrets, compile with -modfold-variable-time, or give "
             "its function [[clang::annotate(\"modfold.variable_time\")]] or "
             "[[clang::annotate(\"modfold.off\")]]");
}

bool Diagnostics::error(const Function &In, const DebugLoc &At,
                        const Twine &Message) {
  Failed = true;
  if (!isNew(In, At, Message))
    return false;
  report(In, At, Message, DS_Error);
  return true;
}

bool Diagnostics::error(const Instruction &At, const Twine &Message) {
  return error(*At.getFunction(), At.getDebugLoc(), Message);
}

void Diagnostics::error(LLVMContext &Context, const Twine &Message) {
  Failed = true;
  Context.diagnose(ModuleDiagnostic(Message, DS_Error));
}

std::function<uint64_t(const SourcePlace &)> &sourceLocator() {
  static thread_local std::function<uint64_t(const SourcePlace &)> Locate;
  return Locate;
}

void Diagnostics::note(LLVMContext &Context, const SourcePlace &At,
                       const Twine &Message) {
  if (uint64_t Cookie = sourceLocator() ? sourceLocator()(At) : 0)
    return Context.diagnose(DiagnosticInfoInlineAsm(Cookie, Message, DS_Note));
  Context.diagnose(ModuleDiagnostic(At.File + ":" + Twine(At.Line) + ":" +
                                        Twine(At.Column) + ": " + Message,
                                    DS_Note));
}

void Diagnostics::note(const Instruction &At, const Twine &Message) {
  if (const DILocation *Place = At.getDebugLoc(); Place && Place->getLine())
    note(At.getContext(),
         {Place->getFilename(), Place->getLine(), Place->getColumn()}, Message);
}

void Diagnostics::verdict(const Function &On, const Twine &Message) {
  On.getContext().diagnose(OptimizationRemark("modfold", "Verdict", &On)
                           << Message.str());
}

std::string describeLimbs(unsigned Bits, unsigned LimbBits, StringRef Path) {
  unsigned Limbs = divideCeil(Bits, LimbBits);
  return (" on " + Twine(Limbs) + (Limbs == 1 ? " limb" : " limbs") + " of " +
          Twine(LimbBits) + " bits (" + Path + ")")
      .str();
}

} // namespace modfold
