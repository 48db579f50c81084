// modfold-cc and modfold-c++: the Clang that the plugin was built for, with the
// flags of modfold.cfg. The driver adds only what depends on the command line.

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Allocator.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/raw_ostream.h"
#include <unistd.h>

using namespace llvm;

extern const char *PluginFingerprint;

namespace {

using Words = std::vector<std::string>;

/// The user's command line, taken apart.
struct Request {
  /// The plugin's options, and all else.
  Words Options, Rest;
  bool HasLTO = false, IsELF = true, HasLLD = true;
  bool HasFiles = false, PrecompilesHeader = false, WantsVersion = false;

  /// Clang takes a flag for the linker as a reason to link.
  bool loadsLinker() const {
    return HasLTO && IsELF && HasLLD && HasFiles && !PrecompilesHeader;
  }
};

} // namespace

static ExitOnError Check;

static bool passesNextWordOn(StringRef Word) {
  return Word == "-mllvm" || Word.starts_with("-Xarch_") ||
         is_contained({"-Xassembler", "-Xclang", "-Xlinker", "-Xpreprocessor"},
                      Word);
}

static Request parse(ArrayRef<const char *> Arguments) {
  Request Parsed;
  StringRef Last;
  for (StringRef Word : Arguments) {
    StringRef Before = std::exchange(Last, Word);
    bool IsOwn = !passesNextWordOn(Before);
    if (IsOwn &&
        (Word.starts_with("-modfold-") || Word.starts_with("--modfold-"))) {
      Parsed.Options.emplace_back(Word);
      continue;
    }
    Parsed.Rest.emplace_back(Word);
    if (!IsOwn)
      continue;
    if (Word == "-flto" || Word.starts_with("-flto=") || Word == "-fno-lto")
      Parsed.HasLTO = Word != "-fno-lto";
    else if (Word.consume_front("-fuse-ld=") ||
             Word.consume_front("--ld-path="))
      Parsed.HasLLD = sys::path::filename(Word).contains("lld");
    else if (Before == "-target" || Word.consume_front("--target="))
      Parsed.IsELF = Regex("linux|bsd|elf|eabi").match(Word);
    else if (Word == "--version")
      Parsed.WantsVersion = true;
    else if ((Word.ends_with("-header") &&
              (Before == "-x" || Before == "--language" ||
               Word.starts_with("-x") || Word.starts_with("--language="))) ||
             (is_contained({".h", ".hh", ".hpp", ".hxx"},
                           sys::path::extension(Word)) &&
              !Word.starts_with("-") && !Before.starts_with("-i") &&
              Before != "-o"))
      Parsed.PrecompilesHeader = true;
    else if (!Word.starts_with("-") || Word == "-")
      Parsed.HasFiles = true;
  }
  return Parsed;
}

static std::string findClang() {
  std::string Name = "clang-" + std::to_string(LLVM_VERSION_MAJOR);
  ErrorOr<std::string> Found =
      sys::findProgramByName(Name, {MODFOLD_LLVM_TOOLS});
  if (!Found)
    Found = sys::findProgramByName(Name);
  if (!Found)
    Check(createStringError("cannot find " + Name +
                            " in " MODFOLD_LLVM_TOOLS " or on the PATH"));
  return *Found;
}

/// Each step of a build uses only some of these.
static Words flagsFor(const Request &Parsed, StringRef Folder) {
  Words Flags = {("--config=" + Folder + "/modfold.cfg").str(),
                 "--start-no-unused-arguments"};
  for (const std::string &Option : Parsed.Options)
    Flags.insert(Flags.end(), {"-Xclang", "-mllvm", "-Xclang", Option});
  if (Parsed.loadsLinker()) {
    std::string Plugin = (Folder + "/../libModFold.so").str();
    Flags.insert(Flags.end(),
                 {"-fuse-ld=lld", "-Xlinker", "--load-pass-plugin=" + Plugin,
                  "-Xlinker", "--mllvm=-load=" + Plugin});
    // An object records that it has no secrets, and the others may have some.
    for (const std::string &Option : Parsed.Options)
      if (!StringRef(Option).contains("-modfold-variable-time"))
        Flags.insert(Flags.end(), {"-Xlinker", "--mllvm=" + Option});
  }
  Flags.emplace_back("--end-no-unused-arguments");
  return Flags;
}

/// Response files may hold more than a command line can.
static int runThroughFile(ArrayRef<StringRef> Command) {
  SmallString<128> Path;
  int Descriptor = 0;
  Check(errorCodeToError(
      sys::fs::createTemporaryFile("modfold", "rsp", Descriptor, Path)));
  {
    raw_fd_ostream File(Descriptor, /*shouldClose=*/true);
    for (StringRef Word : Command.drop_front()) {
      sys::printArg(File, Word, /*Quote=*/true);
      File << '\n';
    }
  }
  int Status =
      sys::ExecuteAndWait(Command[0], {Command[0], ("@" + Path).str()});
  Check(errorCodeToError(sys::fs::remove(Path)));
  return Status;
}

static Words compilerCommand(StringRef Name, const Request &Parsed) {
  Words Command = {findClang()};
  if (Name.contains("++"))
    Command.emplace_back("--driver-mode=g++");
  std::string Own = sys::fs::getMainExecutable("modfold-cc", &Check);
  append_range(Command, flagsFor(Parsed, sys::path::parent_path(Own)));
  append_range(Command, Parsed.Rest);
  return Command;
}

/// CMake takes "modfold-" for the prefix of a toolchain, and looks for LLVM's
/// tools under it. The scanner of dependencies gets a compiler's command.
static Words toolCommand(StringRef Tool, ArrayRef<const char *> Arguments) {
  SmallString<128> Path;
  Check(errorCodeToError(sys::fs::real_path(findClang(), Path)));
  Words Command = {(sys::path::parent_path(Path) + "/" + Tool).str()};
  const auto *Dashes = find(Arguments, StringRef("--"));
  if (Tool != "clang-scan-deps" || Arguments.end() - Dashes < 2) {
    append_range(Command, Arguments);
    return Command;
  }
  Command.insert(Command.end(), Arguments.begin(), Dashes + 1);
  append_range(Command, compilerCommand(sys::path::filename(Dashes[1]),
                                        parse({Dashes + 2, Arguments.end()})));
  return Command;
}

static int run(Words Command) {
  SmallVector<StringRef> Line(Command.begin(), Command.end());
  if (!sys::commandLineFitsWithinSystemLimits(Line[0], Line))
    return runThroughFile(Line);
  SmallVector<char *> Pointers;
  for (std::string &Word : Command)
    Pointers.push_back(Word.data());
  Pointers.push_back(nullptr);
  execv(Pointers[0], Pointers.data());
  Check(createFileError(Line[0], errnoAsErrorCode()));
  return EXIT_FAILURE;
}

int main(int Count, const char **Given) {
  StringRef Name = sys::path::filename(Given[0]);
  Check.setBanner((Name + ": error: ").str());
  SmallVector<const char *> Arguments(Given + 1, Given + Count);
  if (Name.starts_with("modfold-llvm-") || Name == "modfold-clang-scan-deps")
    return run(toolCommand(Name.split('-').second, Arguments));

  BumpPtrAllocator Storage;
  Check(cl::ExpansionContext(Storage, cl::TokenizeGNUCommandLine)
            .expandResponseFiles(Arguments));
  Request Parsed = parse(Arguments);
  Words Command = compilerCommand(Name, Parsed);
  if (!Parsed.WantsVersion)
    return run(std::move(Command));
  // Build systems take the first number that they see for Clang's version.
  int Status = sys::ExecuteAndWait(
      Command[0], SmallVector<StringRef>(Command.begin(), Command.end()));
  outs() << "ModFold " MODFOLD_VERSION " for LLVM " LLVM_VERSION_STRING " ("
         << PluginFingerprint << ")\n";
  return Status;
}
