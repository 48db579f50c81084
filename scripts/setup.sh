# shellcheck shell=bash
# What the other scripts share: installing packages and building the plugin.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Debian's own, since no other Python sees the modules that apt installs.
python=/usr/bin/python3

fail() {
  echo "error: $*" >&2
  exit 2
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

apt_get() {
  local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0 "$@")
  ((EUID == 0)) || command=(sudo "${command[@]}")
  "${command[@]}" >&2
}

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

is_offered() { apt-cache show "$1" &>/dev/null; }

update_package_lists() {
  command -v apt-get >/dev/null ||
    fail "this script needs Debian or Ubuntu; elsewhere, run CMake with -DLLVM_DIR"
  [[ -v lists_updated ]] && return
  # One unreachable repository need not matter: what is missing is reported later.
  apt_get update || true
  lists_updated=1
}

install_packages() {
  local package missing=()
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing with apt: ${missing[*]}" >&2
  update_package_lists
  for package in "${missing[@]}"; do
    is_offered "$package" || fail "apt offers no $package on this system"
  done
  apt_get install -y --no-install-recommends "${missing[@]}"
}

supported=(22 21 20 19)

# What apt does not offer goes here.
tools=$root/build-tools

# install_python REQUIREMENT... puts programs in $tools/python/bin.
install_python() {
  install_packages python3-venv
  [[ -x $tools/python/bin/pip ]] || "$python" -m venv "$tools/python"
  "$tools/python/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# Sets default_version to the newest supported LLVM that apt has, or else to the newest of all.
find_default_version() {
  is_installed "clang-${supported[0]}" || [[ -d $root/build ]] || update_package_lists
  for default_version in "${supported[@]}"; do
    is_offered "clang-$default_version" && return
  done
  default_version=${supported[0]}
}

# select_llvm [VERSION] sets version, llvm (its prefix) and build (its build folder).
select_llvm() {
  [[ -z ${1-} || " ${supported[*]} " == *" $1 "* ]] ||
    fail "the LLVM version must be one of ${supported[*]}, not '$1'"
  find_default_version
  version=${1:-$default_version}
  llvm=/usr/lib/llvm-$version
  is_offered "clang-$version" || llvm=$tools/llvm-$version
  build=$root/build
  [[ $version == "$default_version" ]] || build+=-$version
}

install_llvm_from_conda() {
  [[ -f $llvm/bin/clang.cfg ]] && return
  command -v micromamba >/dev/null ||
    fail "apt offers no LLVM $version here; with micromamba installed, it comes from conda-forge"
  echo "Installing with micromamba: LLVM $version" >&2
  micromamba create --quiet --yes --prefix "$llvm" --override-channels --channel conda-forge \
    {llvmdev,clangdev,lld,compiler-rt}"=$version" >&2
  # This Clang is to use the system's libraries, as apt's does, and not conda's own.
  rm -rf "$llvm"/lib/gcc "$llvm"/bin/*.cfg
  ln -sf "$llvm"/libexec/llvm/* "$llvm/bin"
  echo "--target=$(uname -m)-linux-gnu" | tee "$llvm"/bin/clang{++,}.cfg >/dev/null
}

# install_llvm [PACKAGE]... needs select_llvm first. conda-forge's LLVM includes these packages.
install_llvm() {
  if [[ $llvm == "$tools"/* ]]; then
    install_packages g++
    install_llvm_from_conda
  else
    install_packages "clang-$version" "libclang-$version-dev" "llvm-$version-dev" "$@"
  fi
}

# configure [CMAKE_OPTION]... needs select_llvm first.
configure() {
  install_packages cmake ninja-build
  install_llvm
  # As variables, these choices give way to those of a folder that is already configured.
  CMAKE_GENERATOR=Ninja CC=$llvm/bin/clang CXX=$llvm/bin/clang++ \
    cmake -S "$root" -B "$build" --log-level=WARNING -DLLVM_DIR="$llvm/lib/cmake/llvm" "$@" >&2
}

build_plugin() {
  configure "$@"
  cmake --build "$build" --parallel "$(nproc)" >&2
}

# The libraries that the examples use or are compared with.
install_peers() {
  install_packages libeigen3-dev libsecp256k1-dev libsodium-dev libssl-dev "$@"
}

# What it takes to link and emulate programs for other processors. Needs select_llvm first.
install_cross_tools() {
  install_packages g++ libunicorn-dev python3
  install_llvm "lld-$version"
  install_packages {libc6,"libgcc-$(g++ -dumpversion)"}-dev-{arm64,armhf,riscv64}-cross
}

# run_benchmarks MODULE [ARGUMENT]... runs a module of bench/ on the plugin in $build.
run_benchmarks() {
  PYTHONPATH=$root:$root/test "$python" -B -P -m "$1" \
    --clang "$llvm/bin/clang" --plugin "$build/libModFold.so" "${@:2}"
}
