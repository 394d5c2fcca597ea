// The C types of a library's header: numbers, and a struct for each record, with assertions of its layout.
#pragma once

#include <map>

#include "compiler/aot/names.hpp"
#include "runtime/types/type.hpp"

namespace kukri::aot {

/// What the source calls the records that are of no class.
using RecordNames = std::map<Type, std::string>;

/// A float of 16 bits is passed as its bits.
std::string c_type(Scalar scalar);

class Structs {
 public:
  /// `taken` has the names of the library's launchers and overloads.
  Structs(std::string library, const RecordNames& names, Names taken)
      : library_(std::move(library)), wanted_(names), taken_(std::move(taken)) {}

  /// Its name in C. The first call declares it, after the records that it holds.
  std::string name_of(Type record);

  std::string declarations;  ///< For C.
  std::string aliases;       ///< For the library's namespace in C++.

 private:
  std::string member_for(const Field& field, const std::string& name);

  std::string library_;
  const RecordNames& wanted_;
  Names taken_;
  std::map<Type, std::string> declared_;
};

}  // namespace kukri::aot
