# What kukri is built, tested and linted with on any Linux. tools/dev installs it into build/environment.
name: kukri
channels: [conda-forge, nodefaults]
dependencies:
  - ccache
  - clang-tools=22.1.0
  - clangxx=22.1.0
  - cli11
  - cmake>=3.25
  - fmt=9.1
  - git
  - gtest
  - gxx=14
  - libutf8proc
  - lld=22.1.0
  - llvmdev=22.1.0
  - make
  - ninja
  - nlohmann_json
  - pkg-config
  - python=3.13
  - zlib
  - zstd-static
  # What is built runs wherever the C library is this new.
  - sysroot_linux-64=2.28
