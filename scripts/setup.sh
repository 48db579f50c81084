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

# select_llvm [VERSION] sets version, llvm (its prefix) and build (its build folder).
select_llvm() {
  [[ ${1-} =~ ^(|19|22)$ ]] || fail "the LLVM version must be 22 or 19, not '$1'"

  # Releases such as Ubuntu 24.04 have no LLVM 22.
  local default=22
  if ! is_installed clang-22; then
    [[ -d $root/build ]] || update_package_lists
    is_offered clang-22 || default=19
  fi

  version=${1:-$default}
  llvm=/usr/lib/llvm-$version
  build=$root/build
  [[ $version == "$default" ]] || build+=-$version
}

# configure [CMAKE_OPTION]... needs select_llvm first.
configure() {
  install_packages cmake ninja-build "clang-$version" "llvm-$version-dev"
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
  install_packages g++ libunicorn-dev "lld-$version" python3
  install_packages {libc6,"libgcc-$(g++ -dumpversion)"}-dev-{arm64,armhf,riscv64}-cross
}

# run_benchmarks MODULE [ARGUMENT]... runs a module of bench/ on the plugin in $build.
run_benchmarks() {
  PYTHONPATH=$root:$root/test "$python" -B -P -m "$1" \
    --clang "$llvm/bin/clang" --plugin "$build/libModFold.so" "${@:2}"
}
