// Which memory each access reaches, and whether a replay can read it again.
#pragma once

#include "compiler/passes/derivatives/callees.hpp"
#include "compiler/passes/derivatives/primal.hpp"

namespace kukri::passes::derivatives {

using Role = ir::DerivedArray::Role;

/// An argument, a local array, a global, or all else that an address may be of.
struct Region {
  ir::ValueId base{};
  const ir::DerivedArray* array = nullptr;
  ir::ValueIds reads = {}, writes = {};
  /// Only calls of libdevice or of linked code write it, for their further results.
  bool is_scratch = false;

  Role role() const { return array != nullptr ? array->role : Role::Other; }
};

class Memory {
 public:
  /// `arrays` are a kernel's. It rewrites each `out[i] += value` on an output as an atomic sum.
  Memory(Primal& primal, std::span<const ir::DerivedArray> arrays);

  const std::vector<Region>& regions() const { return regions_; }
  /// The numbers of those that an address may lie in.
  const std::set<std::size_t>& regions_of(ir::ValueId address) const;
  /// Of the memory that a load, a store or an atomic operation reaches. Any other instruction's is Other.
  Role role_of(ir::ValueId id) const;
  /// Whether it reads what the function changes, which is then not as it was.
  bool is_spoiled(ir::ValueId id) const;
  [[noreturn]] void refuse_spoiled(ir::ValueId id) const;

  /// Of the function of a call, or of a rule.
  const Reach& reach_of(ir::ValueId id) const;

  /// Refuses what has effects outside a device function.
  void require_pure() const;
  /// Refuses a kernel whose inputs are not only read, or whose outputs are not only stored and added to.
  void require_roles() const;

 private:
  void find_regions(std::span<const ir::DerivedArray> arrays);
  /// The regions that an instruction is given, or that its function names.
  std::set<std::size_t> regions_for(ir::ValueId id) const;
  bool is_shared(const Region& region) const;
  bool has_effects(ir::ValueId call) const { return reach_of(call).effect || reach_of(call).is_opaque; }
  void find_accesses();
  void find_sum(ir::ValueId store, const ir::ValueIds& waits);
  std::string name_of(const Region& region) const;
  void require_role(const Region& region, ir::ValueId id, bool writes) const;
  void require_address_in_sight(ir::ValueId id) const;

  Primal& primal_;
  const bool is_kernel_;
  std::vector<Region> regions_;
  std::map<std::size_t, std::size_t> of_globals_;
  mutable std::map<std::size_t, Reach> reaches_;
  std::map<ir::ValueId, std::set<std::size_t>> within_;
};

}  // namespace kukri::passes::derivatives
