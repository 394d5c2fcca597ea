# For tools/dev and tools/release: finds or installs the compilers and libraries. They come from Debian's packages on
# Debian 12, and elsewhere from the system if it has them all, or else from conda-forge.

readonly ENVIRONMENT=$PWD/build/environment
readonly DEBIAN_PACKAGES=(ca-certificates ccache clang-22 cmake g++ git libcli11-dev libfmt-dev libgtest-dev
  libutf8proc-dev libzstd-dev lld-22 llvm-22-dev make ninja-build nlohmann-json3-dev pkg-config python3-dev
  python3-venv zlib1g-dev)

die() {
  printf '%s\n' "$0: $1" "${@:2}" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

require_platform() {
  [[ $(uname -sm) =~ ^Linux\ (x86_64|aarch64)$ ]] ||
    die "kukri builds only on Linux, for x86-64 and aarch64. This is $(uname -sm)." "On Windows, use WSL 2."
  local glibc
  glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || glibc='another C library'
  if ! [[ $glibc =~ ^glibc\ 2\.([0-9]+) ]] || ((BASH_REMATCH[1] < 28)); then
    die "kukri needs glibc 2.28 or later. This system has $glibc."
  fi
}

# Fails unless this is Debian 12, and the packages are there or can be installed.
install_debian_packages() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release || return 1
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *' installed' ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    has sudo || return 1
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# An activated shell has these as functions, which a script does not inherit.
find_conda() {
  local program
  for program in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    command -v "$program" && return
  done
  return 1
}

# Takes a folder and an environment file.
make_environment() {
  cmp -s "$2" "$1/environment.yml" && return
  local conda confirm=(--yes)
  conda=$(find_conda) || die "this needs micromamba, mamba or conda: see https://conda-forge.org/download/"
  [[ $("$conda" env create --help) == *--yes* ]] || confirm=()
  rm -rf "$1"
  "$conda" env create "${confirm[@]}" --quiet --prefix "$1" --file "$2"
  cp "$2" "$1/environment.yml"
}

# Takes the folder to install into.
use_conda_forge() {
  mkdir -p "$(dirname "$1")"
  sed "s/sysroot_linux-64/sysroot_linux-$(uname -m | sed s/x86_64/64/)/" environment.yml >"$1.yml"
  make_environment "$1" "$1.yml"
  export PATH=$1/bin:$PATH CMAKE_PREFIX_PATH=$1 CC=clang CXX=clang++
}

# Prints a line for each thing that the system lacks. Takes further programs to look for.
list_missing() {
  local program header compiler=${CXX:-c++}
  for program in cmake ninja git make pkg-config "$@"; do has "$program" || echo "$program"; done
  python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || echo 'Python 3.11 or later, with venv and its headers'
  [[ $(llvm-config-22 --version 2>/dev/null || llvm-config --version 2>/dev/null) == 22.* ]] || echo 'LLVM 22, with its static libraries'
  "$compiler" -std=c++20 -fsyntax-only -include ranges -xc++ /dev/null 2>/dev/null || echo 'GCC 12 or Clang 16, or later'
  for header in CLI11:CLI/CLI.hpp fmt:fmt/core.h GoogleTest:gtest/gtest.h "nlohmann's JSON:nlohmann/json.hpp" \
    utf8proc:utf8proc.h zlib:zlib.h zstd:zstd.h; do
    "$compiler" -std=c++20 -E -include "${header#*:}" -xc++ /dev/null >/dev/null 2>&1 || echo "the headers and library of ${header%%:*}"
  done
}

# Takes further packages of Debian's that are also the names of programs, or that only Debian needs.
prepare_environment() {
  require_platform
  if [[ ! -d $ENVIRONMENT && ${KUKRI_ENVIRONMENT:-} != conda ]]; then
    install_debian_packages "${DEBIAN_PACKAGES[@]}" "$@" && return
    local missing
    mapfile -t missing < <(list_missing $(printf '%s\n' "$@" | grep '^clang'))
    ((${#missing[@]} > 0)) || return 0
    find_conda >/dev/null || die "kukri needs these, which are missing:" "${missing[@]/#/  }" \
      "Install micromamba, mamba or conda (https://conda-forge.org/download/) and run this again. It then puts them all" \
      "into build/environment, and needs no root. On Debian 12, this installs them:" "  apt-get install ${DEBIAN_PACKAGES[*]} $*"
  fi
  use_conda_forge "$ENVIRONMENT"
}
