// Each struct is taken apart by a structured binding, which stops compiling when the struct gains a field. Add the
// new field to the key if code generation reads it.
#include "compiler/jit/fingerprint.hpp"

#include "compiler/ir/graph.hpp"
#include "compiler/values/foreign.hpp"

namespace kukri::jit {
namespace {

class Fingerprint {
 public:
  Fingerprint(CacheKey& key, bool with_places) : key_(key), with_places_(with_places) {}

  void add(const codegen::Entry& entry) {
    const auto& [program, usage, symbol, signature, is_kernel, abi, options, pointers, is_hot, further_words,
                 takes_ticket, first_site] = entry;
    key_.add(symbol, is_kernel, abi, is_hot, further_words, takes_ticket, first_site, pointers.size());
    for (const auto& [unaliased, read_only, aligned] : pointers) key_.add(unaliased, read_only, aligned);
    add(signature);
    add(options);
    add(usage);
    add(program);
  }

 private:
  void add(Type type) {
    key_.add(type.str(), type.parts(), type.item_size(), type.alignment(), type.members().size());
    for (const Type member : type.members()) add(member);
  }

  void add(const Signature& signature) {
    add_all(signature.parameters);
    add(signature.result.value_or(Type()));
  }

  void add(const Options& options) {
    // Linked code has keys of its own, and checks and what `njit` declares are in the IR.
    const auto& [fastmath, debug, lineinfo, sanitize, boundscheck, is_generated, optimize, force_inline, weak_literals,
                 max_registers, launch_bounds, shared_carveout, cache, cache_folder, link, cpu, fma, python_errors] =
        options;
    key_.add(fastmath, debug, lineinfo, sanitize, optimize, force_inline, weak_literals, max_registers, launch_bounds);
  }

  void add(const passes::Usage& usage) {
    const auto& [globals, shared_offsets, shared_bytes, local_bytes, constant_bytes, fails, prints, synchronises_grid] =
        usage;
    key_.add(shared_offsets, shared_bytes, local_bytes, constant_bytes, fails, prints, synchronises_grid);
  }

  void add(const ir::Program& program) {
    // Code knows a failure site by its number alone, and a captured array by its address, which is a constant.
    const auto& [functions, entry, regions, frame_bytes, tile_threads, tile_bytes, globals, strings, failure_sites,
                 foreign, derivation, sources, captured] = program;
    key_.add(entry, frame_bytes, tile_threads, tile_bytes, strings);
    const std::vector<std::size_t> reached = callees_first(program);
    key_.add(reached);
    for (const std::size_t index : reached) add(functions[index]);
    add_all(regions);
    add_all(globals);
    add_all(foreign);
  }

  void add(const ir::Function& function) {
    const auto& [name, span, results, values, blocks, force_inline, is_builtin, is_elementwise, fusion, variables,
                 thread_index] = function;
    key_.add(name, results, force_inline, is_builtin, is_elementwise, fusion, thread_index);
    add(span);
    add_all(values);
    add_all(blocks);
    add_all(variables);
  }

  void add(const ir::Variable& variable) {
    const auto& [name, type, span, argument] = variable;
    key_.add(name, argument);
    add(type);
    add(span);
  }

  void add(const ir::Instruction& instruction) {
    const auto& [op, type, aux, imm, operands, span] = instruction;
    key_.add(op, type, aux, imm, operands);
    add(span);
  }

  void add(const ir::Block& block) {
    const auto& [parameters, body, targets, cases] = block;
    key_.add(parameters, body, targets, cases);
  }

  void add(const ir::Global& global) {
    const auto& [space, size, alignment, bytes, span] = global;
    key_.add(space, size, alignment, bytes);
  }

  void add(const ir::Region& region) {
    const auto& [function, wait, span] = region;
    key_.add(function, wait);
  }

  void add(const std::shared_ptr<const values::Foreign>& foreign) {
    key_.add(foreign->symbol, foreign->c_abi);
    add(foreign->signature);
  }

  void add(Span span) {
    if (!with_places_) return;
    key_.add(span.file != nullptr);
    if (span.file != nullptr) key_.add(span.file->path(), span.line(), span.file->column_of(span.begin));
  }

  template <class T>
  void add_all(const std::vector<T>& items) {
    key_.add(items.size());
    for (const T& item : items) add(item);
  }

  CacheKey& key_;
  bool with_places_;
};

}  // namespace

void add_fingerprint(CacheKey& key, const codegen::Entry& entry) {
  Fingerprint(key, entry.options.lineinfo || entry.options.debug).add(entry);
}

}  // namespace kukri::jit
