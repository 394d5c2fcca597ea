#include "compiler/builtins/library/table.hpp"

#include "compiler/builtins/semantics/classes.hpp"
#include "compiler/builtins/semantics/null_tests.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "compiler/builtins/semantics/text.hpp"
#include "compiler/builtins/semantics/tiles.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"
#include "runtime/types/ranking.hpp"

namespace kukri::builtins {
namespace {

/// What makes a container or an array of a size known only at run time.
constexpr std::string_view kAllocating[] = {
    "list",          "dict",         "set",          "frozenset",         "bytearray",     "str",
    "numpy.nonzero", "numpy.unique", "numpy.repeat", "cuda.device_array", "cuda.to_device"};

[[noreturn]] void refuse_unknown(const Context& c, const std::string& path) {
  if (std::ranges::find(kAllocating, path) != std::end(kAllocating)) {
    c.error(Code::NeedsHeap, "{}() allocates memory, which a kernel cannot", path)
        .help("use cuda.local.array(shape, dtype) with a constant shape, a tuple, or an array passed as an argument")
        .raise();
  }
  Diagnostic diagnostic = c.error(Code::NotCallable, "'{}' cannot be called in a kernel", path);
  // Blame the first part of the path that leads nowhere.
  std::size_t dot = path.rfind('.');
  while (dot != std::string::npos && dot > 0 && members_named(path.substr(0, dot)).empty())
    dot = path.rfind('.', dot - 1);
  if (dot != std::string::npos)
    diagnostic.suggest(path.substr(dot + 1, path.find('.', dot + 1) - dot - 1), members_named(path.substr(0, dot)));
  diagnostic.raise();
}

/// Puts keywords in their places and None for the optional arguments that are missing.
Vals bind_values(const Context& c, const Entry& entry, Vals arguments, const Keywords& keywords) {
  const auto refuse = [&](const std::string& fault) {
    c.error(Code::Arguments, "{}{} {}", shown_name(entry.name), entry.parameters, fault).raise();
  };
  const std::size_t positional = arguments.size();
  std::size_t position = 0;
  Keywords others = keywords;
  bool variadic = false;
  for (std::string_view rest = std::string_view(entry.parameters).substr(1); rest.size() > 1; ++position) {
    const std::string_view parameter = rest.substr(0, rest.find_first_of(",)"));
    rest.remove_prefix(std::min(rest.size(), parameter.size() + 2));
    if (parameter.starts_with("**")) {
      arguments.push_back(pack_keywords(std::exchange(others, {})));
      break;
    }
    variadic = variadic || parameter.starts_with('*');
    if (parameter.starts_with('*') || (position < positional && !variadic)) continue;
    const std::string_view name = parameter.substr(0, parameter.find('='));
    const auto given = std::ranges::find_if(others, [name](const auto& keyword) { return keyword.first == name; });
    if (given == others.end() && name == parameter) refuse(fmt::format("is missing the argument '{}'", name));
    arguments.push_back(given != others.end() ? given->second : Val());
    if (given != others.end()) others.erase(given);
  }
  if (!variadic && positional > position) refuse(fmt::format("is given {}", count_of(positional, "argument")));
  if (!others.empty()) refuse(fmt::format("cannot take the keyword '{}' given here", others.front().first.str()));
  return arguments;
}

/// Python's own functions give a Python number for Python numbers, so `math.sqrt(2)` is as weak as `2`.
bool gives_weak_result(std::string_view path, const std::vector<Type>& given) {
  return !given.empty() && std::ranges::all_of(given, &Type::is_weak) && !path.starts_with("numpy.") &&
         !path.starts_with("cuda.");
}

}  // namespace

void Table::add(std::string name, std::string parameters, std::string doc, Emit emit) {
  if (entries_.contains(name)) fail(ErrorKind::Internal, "internal error: the builtin '{}' has two entries", name);
  const std::string key = name;
  entries_[key] = {std::move(name), std::move(parameters), std::move(doc), std::move(emit)};
}

const Table& table() {
  static const Table* const all = [] {
    auto* const entries = new Table;
    add_python_entries(*entries);
    add_number_entries(*entries);
    add_math_entries(*entries);
    add_cmath_entries(*entries);
    add_operator_entries(*entries);
    add_ufunc_entries(*entries);
    add_half_entries(*entries);
    add_libdevice_entries(*entries);
    add_intrinsic_entries(*entries);
    add_inline_ptx_entry(*entries);
    add_random_entries(*entries);
    add_array_entries(*entries);
    add_time_entries(*entries);
    add_null_entries(*entries);
    add_text_entries(*entries);
    add_object_entries(*entries);
    add_collection_entries(*entries);
    add_scalar_result_entries(*entries);
    add_print_entry(*entries);
    add_thread_entries(*entries);
    add_memory_entries(*entries);
    add_atomic_entries(*entries);
    add_collective_entries(*entries);
    add_tile_entries(*entries);
    add_derivative_entries(*entries);
    return entries;
  }();
  return *all;
}

const Entry* find_entry(std::string_view name) {
  const auto found = table().entries().find(name);
  return found == table().entries().end() ? nullptr : &found->second;
}

std::vector<std::string> members_named(std::string_view parent) {
  const std::string prefix = parent.empty() ? "" : std::string(parent) + ".";
  std::vector<std::string> names;
  for (auto entry = table().entries().lower_bound(prefix);
       entry != table().entries().end() && entry->first.starts_with(prefix); ++entry) {
    const std::string name = entry->first.substr(prefix.size(), entry->first.find('.', prefix.size()) - prefix.size());
    if (!name.starts_with('_') && (names.empty() || names.back() != name)) names.push_back(name);
  }
  return names;
}

std::string_view shown_name(std::string_view path) {
  return path.starts_with("numba.") ? path.substr(path.find('.') + 1) : path;
}

Val call_builtin(Context& c, const std::string& path, Vals arguments, const Keywords& keywords) {
  const Entry* const entry = find_entry(path);
  if (entry == nullptr) refuse_unknown(c, path);
  if (keywords.empty()) {
    if (std::optional<Val> result = call_builtin_method(c, path, arguments)) return std::move(*result);
  }
  std::vector<Type> given = types_of(arguments);
  for (const auto& keyword : keywords) given.push_back(keyword.second.type);
  try {
    Vals bound = bind_values(c, *entry, std::move(arguments), keywords);
    if (std::ranges::any_of(bound, is_tile, &Val::type)) {
      if (std::optional<Val> result = call_on_tiles(c, *entry, bound)) return std::move(*result);
    }
    if (entry->of_small && is_small(bound.front().type)) {
      return c.split(Val(bound.front()), [&](const Val& each) {
        bound.front() = each;
        return each.type.is(Form::Small) ? entry->of_small(c, bound) : entry->emit(c, bound);
      });
    }
    if (const std::optional<Val> test = classify_null(c, path, bound)) return *test;
    if (any_may_be_null(bound) && propagates_nulls(path)) return propagate_nulls(c, bound, entry->emit);
    const Val result = entry->emit(c, bound);
    return gives_weak_result(path, given) ? weak(result) : result;
  } catch (const WrongArguments& wrong) {
    c.error(Code::Arguments, "{}() cannot take ({}): it takes {}", shown_name(path), to_string(given), wrong.needs)
        .raise();
  }
}

Val construct(Context& c, Type type, const Vals& arguments) {
  if (any_may_be_null(arguments))
    return propagate_nulls(c, arguments, [&](Context&, const Vals& a) { return construct(c, type, a); });
  if (type.is_weak()) type = strong(type);
  if (arguments.size() == 1 && is_tile(arguments.front().type)) return tile_as(c, arguments.front(), type);
  if (type.is_number() && arguments.size() == 1 &&
      (is_small(arguments.front().type) || arguments.front().type.is(TypeKind::Tuple)))
    return fresh(small_of(c, arguments.front()).as(c, type.scalar()).val());
  if (type.is_number() && real_part(type.scalar()) == Scalar::Float64 && !c.b.function().is_builtin)
    c.unit.asks_for_float64 = true;
  if (type.is_complex() && arguments.size() == 2) return convert(c, call_builtin(c, "complex", arguments), type);
  if (!type.is_number() || arguments.size() > 1)
    c.error(Code::Arguments, "{}() cannot take ({})", type.str(), to_string(types_of(arguments))).raise();
  return arguments.empty() ? zero_of(c, type) : convert(c, arguments.front(), type);
}

Vals convert_to_best(Context& c, const Vals& arguments, std::span<const std::vector<Type>> cases,
                     std::string_view needs) {
  Vals converted;
  for (const Val& argument : arguments) converted.push_back(operand_of(c, argument));
  converted = settle_weak(c, std::move(converted));
  const std::optional<Match> match = best_match(cases, types_of(converted));
  if (!match) throw WrongArguments(std::string(needs));
  for (std::size_t i = 0; i < converted.size(); ++i) converted[i] = convert(c, converted[i], cases[match->index][i]);
  return converted;
}

}  // namespace kukri::builtins
