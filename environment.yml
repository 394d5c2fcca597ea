# What kukri is built, tested and linted with on any Linux. tools/dev installs it into build/environment.
name: kukri
channels: [conda-forge, nodefaults]
dependencies:
  - ccache
  - clang-tools=22.1
  - clangxx=22.1
  - cli11
  - cmake>=3.25
  - fmt=9.1
  - gcc=14
  - git
  - gtest
  - gxx=14
  - libutf8proc
  - lld=22.1
  - llvmdev=22.1
  - make
  - ninja
  - nlohmann_json
  - pkg-config
  - python=3.14
  # The oldest C library that the result runs with. On aarch64, tools/dev asks for that processor's.
  - sysroot_linux-64=2.28
  - zlib
  - zstd-static
