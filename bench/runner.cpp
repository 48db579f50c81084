// Checks programs of the form run(out, in), then times them against each other.
//
//   runner [--benchmark_...]... (NAME LIBRARY INPUT EXPECTED)...
//
// LIBRARY is a shared object with the entry points of peers/peer.h, of which
// only run() is required. INPUT and EXPECTED are files.
#include "peers/peer.h"

#include <algorithm>
#include <benchmark/benchmark.h>
#include <chrono>
#include <cstdlib>
#include <dlfcn.h>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>
#include <vector>

using Bytes = std::vector<uint8_t>;
using Seconds = std::chrono::duration<double>;

// Many short rounds, which are interleaved with those of the other programs,
// give each program the same chance of a quiet machine.
constexpr Seconds RoundTime(0.004);
constexpr double MaxRounds = 150, MinRounds = 2;
// A slow program gets as many rounds as fit in this time.
constexpr Seconds TimeLimit(1.0);

[[noreturn]] static void fail(const std::string &Message) {
  std::cerr << "error: " << Message << '\n';
  std::exit(1);
}

static Bytes readFile(const std::string &Path) {
  std::ifstream File(Path, std::ios::binary);
  if (!File)
    fail("cannot read " + Path);
  return Bytes(std::istreambuf_iterator<char>(File), {});
}

template <typename Function>
static Function *lookUp(void *Library, const char *Name) {
  return reinterpret_cast<Function *>(dlsym(Library, Name));
}

static void checkAndRegister(const std::string &Name, const char *Path,
                             const Bytes &In, const Bytes &Expected) {
  void *Library = dlopen(Path, RTLD_NOW | RTLD_LOCAL);
  if (!Library)
    fail(dlerror());
  auto *Run = lookUp<decltype(run)>(Library, "run");
  if (!Run)
    fail(Name + " has no run()");

  Bytes Out(Expected.size());
  if (auto *Prepare = lookUp<decltype(prepare)>(Library, "prepare"))
    Prepare(In.data(), In.size());
  auto Start = std::chrono::steady_clock::now();
  Run(Out.data(), In.data());
  Seconds Once = std::chrono::steady_clock::now() - Start;
  if (auto *Collect = lookUp<decltype(collect)>(Library, "collect"))
    Collect(Out.data());
  if (Out != Expected)
    fail(Name + " gives a wrong result");

  auto Time = [Run, In, Out](benchmark::State &State) mutable {
    for ([[maybe_unused]] auto Iteration : State)
      Run(Out.data(), In.data());
  };
  benchmark::RegisterBenchmark(Name.c_str(), Time)
      ->MinTime(RoundTime.count())
      ->Repetitions(std::clamp(TimeLimit / Once, MinRounds, MaxRounds));
}

int main(int Argc, char **Argv) {
  benchmark::Initialize(&Argc, Argv);
  if (Argc == 1 || Argc % 4 != 1)
    fail("expected groups of NAME LIBRARY INPUT EXPECTED");
  for (char **Group = Argv + 1; Group != Argv + Argc; Group += 4)
    checkAndRegister(Group[0], Group[1], readFile(Group[2]),
                     readFile(Group[3]));
  benchmark::RunSpecifiedBenchmarks();
}
