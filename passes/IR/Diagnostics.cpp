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

bool Diagnostics::isNew(const Instruction &At, const Twine &Message) {
  const DILocation *Location = At.getDebugLoc();
  std::string Place =
      Location
          ? (Location->getFilename() + ":" + Twine(Location->getLine())).str()
          : At.getFunction()->getName().str();
  LLVM_DEBUG(dbgs() << Place << ": " << Message << "\n");
  return Said.insert((Place + ":" + Message).str()).second;
}

template <typename Remark>
void Diagnostics::remark(const Instruction &At, StringRef Name,
                         const Twine &Message) {
  if (isNew(At, Message))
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

void Diagnostics::noticed(const Instruction &At, StringRef Name,
                          const Twine &Message) {
  remark<OptimizationRemarkAnalysis>(At, Name, Message);
}

static void report(const Instruction &At, const Twine &Message,
                   DiagnosticSeverity Severity) {
  At.getContext().diagnose(DiagnosticInfoUnsupported(
      *At.getFunction(), "modfold: " + Message, At.getDebugLoc(), Severity));
}

void Diagnostics::fallback(const Instruction &At, const Twine &Message) {
  if (isNew(At, Message))
    report(At, Message, options().Strict ? DS_Error : DS_Warning);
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

void Diagnostics::error(const Instruction &At, const Twine &Message) {
  Failed = true;
  if (isNew(At, Message))
    report(At, Message, DS_Error);
}

std::string describeLimbs(unsigned Bits, unsigned LimbBits, StringRef Path) {
  unsigned Limbs = divideCeil(Bits, LimbBits);
  return (" on " + Twine(Limbs) + (Limbs == 1 ? " limb" : " limbs") + " of " +
          Twine(LimbBits) + " bits (" + Path + ")")
      .str();
}

} // namespace modfold
