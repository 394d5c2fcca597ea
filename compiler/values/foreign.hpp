// Device functions that are written in another language, and the code that defines them.
#pragma once

#include "compiler/values/value.hpp"

namespace kukri::values {

/// One item of `link=`.
struct Linked final : Object {
  enum class Kind : std::uint8_t { Source, Ptx, Cubin, Fatbin, Archive, Object, LtoIr };

  Linked(Kind kind, std::string name, std::optional<std::string> bytes)
      : kind(kind), name(std::move(name)), bytes(std::move(bytes)) {}
  std::string describe() const override { return "the linked code '" + name + "'"; }

  Kind kind;
  std::string name;
  std::optional<std::string> bytes;  ///< Absent for a file, which `name` locates and each link reads anew.
};

using Links = std::vector<std::shared_ptr<const Linked>>;

/// What `cuda.declare_device` gives.
struct Foreign final : Object {
  std::string describe() const override { return "the declared function '" + symbol + "'"; }

  std::string symbol;
  Signature signature;
  bool c_abi = false;  ///< Otherwise Numba's: it returns a status, and its result through a leading pointer.
  bool cooperative = false;
  Links link;
};

}  // namespace kukri::values
