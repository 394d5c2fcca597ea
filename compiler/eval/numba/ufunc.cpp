#include "compiler/eval/numba/ufunc.hpp"

#include <charconv>

#include "compiler/eval/numba/callables.hpp"
#include "compiler/eval/numba/cpu_declarations.hpp"
#include "compiler/eval/numba/foreign.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/types/merge.hpp"
#include "runtime/support/text.hpp"
#include "runtime/types/ranking.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;
using Core = std::vector<std::vector<CoreDimension>>;

/// Bools, integers, floats and complex numbers, in that order.
int kind_of(Scalar type) { return is_complex(type) ? 3 : is_float(type) ? 2 : is_integer(type) ? 1 : 0; }

bool casts_safely(Type from, Type to) {
  if (from.is_number() && to.is_number()) return promote(from.scalar(), to.scalar()) == to.scalar();
  return conversion(from, to) <= Conversion::Safe;
}

template <class... Details>
[[noreturn]] void refuse(const Function& function, fmt::format_string<Details...> format, Details&&... details) {
  Diagnostic(Code::Signature, function.definition->name_span, format, std::forward<Details>(details)...).raise();
}

/// One side of a layout, without its spaces. Absent if it is malformed.
std::optional<Core> parse_operands(std::string_view text) {
  Core operands;
  for (bool more = true; more;) {
    const std::size_t close = text.find(')');
    if (!text.starts_with('(') || close == std::string_view::npos) return std::nullopt;
    std::vector<CoreDimension>& dimensions = operands.emplace_back();
    for (std::string_view rest = text.substr(1, close - 1); !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find(','));
      rest.remove_prefix(std::min(rest.size(), word.size() + 1));
      const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
      if (word.empty() || !std::ranges::all_of(word, is_plain)) return std::nullopt;
      dimensions.push_back({std::string(word), std::nullopt});
      if (std::isdigit(word.front()) == 0) continue;
      const auto read = std::from_chars(word.begin(), word.end(), dimensions.back().extent.emplace());
      if (read.ptr != word.end() || read.ec != std::errc()) return std::nullopt;
    }
    text.remove_prefix(close + 1);
    more = text.starts_with(',');
    if (more) text.remove_prefix(1);
  }
  return text.empty() ? std::optional(operands) : std::nullopt;
}

void set_layout(Ufunc& ufunc, const std::string& layout) {
  std::string text = layout;
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  const std::size_t arrow = text.find("->");
  const std::optional<Core> inputs = parse_operands(text.substr(0, arrow));
  const std::optional<Core> outputs = arrow == std::string::npos ? Core() : parse_operands(text.substr(arrow + 2));
  const Function& function = *ufunc.function;
  if (!inputs || !outputs) refuse(function, "'{}' is not a layout such as '(m,n),(n)->(m)'", layout);
  ufunc.core = *inputs;
  ufunc.core.insert(ufunc.core.end(), outputs->begin(), outputs->end());
  ufunc.inputs = inputs->size();
  ufunc.outputs = outputs->size();
  if (ufunc.core.size() != function.parameter_count()) {
    refuse(function, "'{}' has {}, but the layout '{}' has {}", function.name(),
           count_of(function.parameter_count(), "parameter"), layout, count_of(ufunc.core.size(), "operand"));
  }
}

/// Each of `given` is a parameter's position or its name.
void set_writable_inputs(Ufunc& ufunc, const Value& given) {
  const std::vector<ast::Parameter>& parameters = ufunc.function->definition->parameters;
  for (const Value& each : given.is<String>() ? Values{given} : items_of(given)) {
    require_known(each);
    const auto is_named = [&](const ast::Parameter& parameter) { return to_text(each) == parameter.name.str(); };
    const Int position = each.integer().value_or(std::ranges::find_if(parameters, is_named) - parameters.begin());
    if (position < 0 || position >= std::ssize(parameters))
      give_up("writable_args holds {}, which is no parameter of '{}'", each.describe(), ufunc.function->name());
    if (position < ufunc.inputs) ufunc.writable_inputs.push_back(static_cast<std::size_t>(position));
  }
}

void check_loop(const Ufunc& ufunc, const Signature& signature) {
  const Function& function = *ufunc.function;
  if (ufunc.kind == Ufunc::Kind::Elementwise) {
    const auto is_element = [](Type type) { return type.item_size() > 0; };
    if (!std::ranges::all_of(signature.parameters, is_element) || !is_element(signature.result.value_or(Scalar::Bool)))
      refuse(function, "vectorize takes and returns single elements, which {} does not", signature.str());
    return;
  }
  if (signature.result && !signature.result->is(TypeKind::None))
    refuse(function, "guvectorize writes its results into arguments, so {} must return void", signature.str());
  for (std::size_t i = 0; i < ufunc.core.size(); ++i) {
    const Type type = signature.parameters[i];
    const auto rank = static_cast<int>(ufunc.core[i].size());
    const bool fits = type.is(TypeKind::Array) ? type.rank() == std::max(rank, 1)
                                               : rank == 0 && i < ufunc.inputs && type.item_size() > 0;
    if (!fits) {
      refuse(function, "the layout makes '{}' an array of {}, but the signature has {}",
             function.definition->parameters[i].name.str(), count_of(std::max(rank, 1), "dimension"), type.str());
    }
  }
}

/// A builtin takes as many operands as the first signature has.
std::size_t operand_count(const Value& callable, const Value& signatures) {
  const Values all = signatures.is<List>() ? items_of(signatures) : Values(signatures.is<None>() ? 0 : 1, signatures);
  return all.empty() ? usual_operand_count(callable) : signature_of(all.front()).parameters.size();
}

std::shared_ptr<Function> device_function(Value target, const Value& signatures, CallArguments options) {
  if (!target.is<Function>()) {
    if (const auto wrapper = as_function(target, operand_count(target, signatures)))
      target = std::shared_ptr<Object>(wrapper);
  }
  options.positional = {signatures};
  options.keywords.emplace_back(Name("device"), true);
  return call_library(call_library(builtin("cuda.jit"), options), {{target}, {}}).share<Function>();
}

Value decorate(const Value& target, const Value& signatures, const std::optional<std::string>& layout, Args a) {
  Ufunc ufunc;
  CallArguments options;
  for (const auto& [name, value] : a.keywords) {
    require_known(value);
    const std::string text = to_text(value).value_or("");
    if (name == "target") {
      if (text != "cuda" && text != "cpu" && text != "parallel")
        give_up("the target must be 'cuda', 'cpu' or 'parallel', not {}", value.describe());
      ufunc.target = text == "cuda" ? Target::Auto : Target::Cpu;
    } else if (name == "identity") {
      if (!value.number() && text != "None" && text != "reorderable")
        give_up("the identity must be a number, None or 'reorderable', not {}", value.describe());
      ufunc.identity = value.number() ? value : Value();
      ufunc.reorderable = !value.is<None>();
    } else if (name != "nopython" && name != "nogil" && name != "locals" && name != "writable_args") {
      options.keywords.emplace_back(name, value);
    }
  }
  ufunc.reorderable = ufunc.reorderable || ufunc.target != Target::Cpu;
  ufunc.function = device_function(target, signatures, options);
  ufunc.function->options.cpu = cpu_declarations({}, a);
  ufunc.inputs = ufunc.function->parameter_count();
  const auto is_positional = [](const ast::Parameter& each) { return each.kind < ast::Parameter::Kind::Star; };
  if (ufunc.inputs == 0 || !std::ranges::all_of(ufunc.function->definition->parameters, is_positional))
    refuse(*ufunc.function, "a ufunc needs a fixed number of positional parameters, at least one");
  if (layout) {
    ufunc.kind = Ufunc::Kind::Generalized;
    set_layout(ufunc, *layout);
    if (const std::optional<Value> writable = a.find(SIZE_MAX, "writable_args")) set_writable_inputs(ufunc, *writable);
  }
  for (const Signature& signature : ufunc.function->signatures) {
    check_loop(ufunc, signature);
    ufunc.loops.push_back(std::make_shared<Function>(*ufunc.function));
    ufunc.loops.back()->signatures.assign(layout ? 0 : 1, signature);
  }
  return make<Ufunc>(std::move(ufunc));
}

Value decorator(Args a, Value signatures, const std::optional<std::string>& layout) {
  require_known(signatures);
  if (signatures.is<Iterator>()) signatures = make<Tuple>(items_of(signatures));
  // A tuple of types is one signature; any other tuple lists signatures.
  const Tuple* const tuple = signatures.as<Tuple>();
  if (tuple != nullptr && (tuple->items.empty() || !tuple->items.front().is<TypeValue>()))
    signatures = make<List>(tuple->items);
  return make<Native>("a ufunc decorator", [=](Args later) { return decorate(later.only(), signatures, layout, a); });
}

Value vectorize(Args a) {
  if (a.positional.size() > 1) give_up("give the options of vectorize by keyword");
  const Value first = a.find(0, "").value_or(Value());
  const bool is_bare = first.is<Function>() || first.is<Builtin>() || first.is<Ufunc>();
  return is_bare ? decorate(first, {}, std::nullopt, a) : decorator(a, first, std::nullopt);
}

Value guvectorize(Args a) {
  if (a.positional.empty() || a.positional.size() > 2 || !a.require(a.positional.size() - 1).is<String>())
    give_up("guvectorize takes signatures and a layout, or a layout alone");
  return decorator(a, a.positional.size() == 2 ? a.positional.front() : Value(), to_text(a.positional.back()));
}

Value cuda_reduce(Args a) {
  Ufunc ufunc;
  ufunc.kind = Ufunc::Kind::Reduction;
  ufunc.target = Target::Auto;
  ufunc.function = as_function(a.only(), 2);
  if (!ufunc.function) give_up("cuda.reduce takes a function, not {}", a.only().describe());
  ufunc.inputs = 2;
  ufunc.reorderable = ufunc.from_cuda_reduce = true;
  return make<Ufunc>(std::move(ufunc));
}

}  // namespace

Type element_of(Type type) { return type.is(TypeKind::Array) ? type.element() : type; }

bool casts_within_kind(Type from, Type to) {
  if (!from.is_number() || !to.is_number()) return casts_safely(from, to);
  return kind_of(from.scalar()) <= kind_of(to.scalar()) && !(is_signed(from.scalar()) && is_unsigned(to.scalar()));
}

std::optional<std::size_t> select_loop(const Ufunc& ufunc, std::span<const Type> dtypes,
                                       const std::optional<Type>& result) {
  int strongest = -1;
  for (const Type type : dtypes) {
    if (type.is_number() && !type.is_weak()) strongest = std::max(strongest, kind_of(type.scalar()));
  }
  enum class Rule : std::uint8_t { Exact, Safe, AnyWeak, SameKind };
  const std::vector<Signature>& signatures = ufunc.function->signatures;
  for (const Rule rule : {Rule::Exact, Rule::Safe, Rule::AnyWeak, Rule::SameKind}) {
    if (rule == Rule::SameKind && !result) break;
    const auto suits = [&](Type given, Type parameter) {
      const Type wanted = element_of(parameter);
      if (!given.is_weak() && rule == Rule::SameKind) return casts_within_kind(given, wanted);
      if (!given.is_weak()) return rule == Rule::Exact ? given == wanted : casts_safely(given, wanted);
      // A Python number adapts, unless it is of a higher kind than every array.
      if (kind_of(given.scalar()) <= strongest || rule >= Rule::AnyWeak)
        return wanted.is_number() && kind_of(given.scalar()) <= kind_of(wanted.scalar());
      return rule == Rule::Exact ? wanted.is(given.scalar()) : casts_safely(given, wanted);
    };
    for (std::size_t i = 0; i < signatures.size(); ++i) {
      if (result && signatures[i].result != result) continue;
      if (std::ranges::equal(dtypes, std::span(signatures[i].parameters).first(ufunc.inputs), suits)) return i;
    }
  }
  return std::nullopt;
}

std::optional<Value> ufunc_attribute(const Ufunc& ufunc, Name name) {
  if (name == "__name__") return make<String>(ufunc.function->name());
  if (name == "nin") return Int{ufunc.inputs};
  if (name == "nout") return Int{ufunc.outputs};
  static constexpr std::pair<std::string_view, Ufunc::Kind> kMethods[] = {
      {"reduce", Ufunc::Kind::Reduction}, {"accumulate", Ufunc::Kind::Accumulation}, {"outer", Ufunc::Kind::Outer}};
  for (const auto& [spelling, kind] : kMethods) {
    if (name != spelling || ufunc.kind != Ufunc::Kind::Elementwise) continue;
    Ufunc method = ufunc;
    method.kind = kind;
    return make<Ufunc>(std::move(method));
  }
  return std::nullopt;
}

void add_ufunc_decorators(NativeTable& table) {
  table["numba.vectorize"] = vectorize;
  table["numba.guvectorize"] = guvectorize;
  table["cuda.reduce"] = table["cuda.Reduce"] = cuda_reduce;
}

}  // namespace kukri::eval
