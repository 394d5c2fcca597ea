#include "compiler/jit/kernel.hpp"

#include <utility>

#include "compiler/eval/python/class_objects.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/library.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/jit/pinning.hpp"
#include "compiler/values/data.hpp"
#include "compiler/values/nesting.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/types/type_limits.hpp"

namespace kukri::jit {
namespace {

std::vector<std::vector<Type>> declared_parameters(const values::Function& function) {
  std::vector<std::vector<Type>> all;
  for (const Signature& signature : function.signatures) all.push_back(signature.parameters);
  return all;
}

/// Those before any `*args`.
std::vector<std::string> parameter_names(const values::Function& function) {
  std::vector<std::string> names;
  for (const ast::Parameter& parameter : function.definition->parameters) {
    if (parameter.kind >= ast::Parameter::Kind::Star) break;
    names.push_back(parameter.name.str());
  }
  return names;
}

/// A kernel takes no such argument.
bool is_only_for_attributes(const values::Value& value) {
  return value.poison() || value.is<values::List>() || value.is<values::Dict>() || value.is<values::Set>();
}

}  // namespace

Kernel::Kernel(std::shared_ptr<values::Function> function, Options options)
    : function_(std::move(function)),
      options_(std::move(options)),
      dispatcher_(
          function_->name(), declared_parameters(*function_),
          [this](const std::vector<Type>& types, const rt::DeviceInfo& device, const rt::Call* call) {
            return compile(types, device, call);
          },
          parameter_names(*function_)) {}

Kernel::~Kernel() { rt::cancel_background(this); }

void Kernel::anticipate(rt::Device& device) {
  const std::vector<std::vector<Type>> declared = declared_parameters(*function_);
  const std::lock_guard lock(mutex_);
  for (const Checked& each : checked_) {
    if (std::ranges::count(declared, each.parameters) == 0) continue;
    const auto job = [this, &device, signature = each.parameters] {
      dispatcher_.specialize(signature, device).variants.prepare();
    };
    rt::run_in_background(this, job, rt::Urgency::High);
  }
}

Job Kernel::job(std::vector<Type> parameters) {
  const std::lock_guard lock(mutex_);
  rt::Pins pins;
  for (const Checked& each : checked_) {
    if (each.parameters == parameters) pins = each.prepared->pins();
  }
  return {function_, {std::move(parameters), {}}, true, options_, constants_, std::move(pins)};
}

std::shared_ptr<const Prepared> Kernel::prepare(const std::vector<Type>& parameters, const rt::Call* call) {
  Job wanted = for_launching(job(parameters));
  if (call == nullptr) return prepare(wanted);
  wanted.pins = pins_like(wanted.pins, *call);
  try {
    return prepare(wanted);
  } catch (const CompileError& error) {
    if (wanted.pins.empty() && !check::wants_constants(error)) throw;
  }
  wanted.pins = find_pins(wanted, *call);
  return prepare(wanted);
}

std::shared_ptr<const Prepared> Kernel::prepare(const Job& wanted) {
  const std::vector<Type>& parameters = wanted.signature.parameters;
  const auto earlier = [&]() -> std::shared_ptr<const Prepared> {
    for (const Checked& each : checked_) {
      if (each.parameters == parameters && each.options == wanted.options && each.prepared->pins() == wanted.pins)
        return each.prepared;
    }
    return nullptr;
  };
  if (const std::lock_guard lock(mutex_); auto prepared = earlier()) return prepared;
  auto prepared = std::make_shared<const Prepared>(wanted);
  const std::lock_guard lock(mutex_);
  if (auto from_another_thread = earlier()) return from_another_thread;
  checked_.push_back({parameters, wanted.options, prepared});
  return prepared;
}

std::pair<std::shared_ptr<const rt::KernelImage>, rt::Pins> Kernel::compile(const std::vector<Type>& parameters,
                                                                            const rt::DeviceInfo& device,
                                                                            const rt::Call* call) {
  // A shape that no launch can have must not become a constant.
  if (call != nullptr) rt::check_shape(call->launch, device);
  const std::shared_ptr<const Prepared> prepared = prepare(parameters, call);
  std::shared_ptr<const rt::KernelImage> image = prepared->outline(device);
  const std::lock_guard lock(mutex_);
  std::ranges::copy(prepared->checked().warnings, std::back_inserter(warnings_));
  return {image, prepared->pins()};
}

void Kernel::add_constant(rt::Arguments& arguments, const values::Value& value) {
  const std::lock_guard lock(mutex_);
  arguments.add_constant(constants_.type_of(value));
}

void Kernel::add_argument(rt::Arguments& arguments, const values::Value& value) { add_value(arguments, value, 0); }

void Kernel::add_attribute(rt::Arguments& arguments, const values::Value& value) {
  is_only_for_attributes(value) ? add_constant(arguments, value) : add_argument(arguments, value);
}

bool Kernel::add_object(rt::Arguments& arguments, const values::Value& value, int depth) {
  const auto add_all = [&](const auto& entries, Type model) {
    for (const auto& [name, held] : entries)
      is_only_for_attributes(held) ? add_constant(arguments, held) : add_value(arguments, held, depth + 1);
    arguments.group(entries.size(), model);
  };
  std::vector<std::string> labels;
  if (const std::optional<values::Partial> call = eval::partial_in(value)) {
    add_value(arguments, call->function, depth + 1);
    add_value(arguments, values::make<values::Tuple>(call->positional), depth + 1);
    for (const auto& keyword : call->keywords) labels.push_back(keyword.first.str());
    add_all(call->keywords, Type::keywords(labels, {}));
    arguments.group(3, Type::composite(Form::Partial, {}));
    return true;
  }
  const auto* const instance = eval::members_as<eval::Instance>(value);
  if (instance == nullptr || instance->type().unknown_base) return false;
  for (const auto& attribute : instance->values) labels.push_back(attribute.first);
  add_all(instance->values,
          Type::instance(instance->type().definition.name.str(), instance->type().number, labels, {}));
  return true;
}

void Kernel::add_value(rt::Arguments& arguments, const values::Value& value, int depth) {
  if (depth > limits::kTypeDepth)
    fail(ErrorKind::Type, "an argument holds itself, or objects nested deeper than the limit of {}",
         limits::kTypeDepth);
  if (const auto poison = value.poison()) poison->explain({}, "an argument").raise();
  if (const std::string excess = values::excess_nesting(value); !excess.empty()) throw Error(ErrorKind::Type, excess);
  if (const std::optional<values::Payload> payload = values::payload_of(value)) {
    arguments.add(payload->bits);
    arguments.types.back() = payload->type;
  } else if (value.is<values::None>()) {
    arguments.add_constant(Type());
  } else if (auto* const array = value.as<values::Array>()) {
    array->on_device() ? arguments.add_device_array(array->view()) : arguments.add_host_array(array->view());
  } else if (const auto* const tuple = value.as<values::Tuple>()) {
    for (const values::Value& item : tuple->items) add_value(arguments, item, depth + 1);
    arguments.group(tuple->items.size());
  } else if (value.is<eval::Range>() || value.is<eval::Iterator>()) {
    const auto* const range = value.as<eval::Range>();
    const bool has_items = range == nullptr || range->bounds.empty();
    add_value(arguments,
              eval::for_kernels(has_items ? value : eval::call_library(values::builtin("range"), {range->bounds, {}})),
              depth);
  } else if (const auto* const named = value.as<values::NamedTuple>()) {
    add_value(arguments, values::make<values::Tuple>(named->items), depth);
    arguments.types.back() = named->type(arguments.types.back().members());
  } else if (const auto* const record = value.as<values::Record>()) {
    add_argument(arguments, record->cell);
    const Type cell = arguments.types.back();
    arguments.types.back() = cell.element().placed(cell.readonly(), cell.aligned());
  } else if (value.is<values::Int>()) {
    fail(ErrorKind::Type, "the argument {} fits neither int64 nor uint64", value.describe());
  } else if (is_only_for_attributes(value)) {
    fail(ErrorKind::Type, "a kernel cannot take {}; pass an array or a tuple", value.describe());
  } else if (!add_object(arguments, value, depth)) {
    add_constant(arguments, value);
  }
}

void Kernel::complete(rt::Arguments& arguments) {
  const std::size_t given = arguments.types.size();
  const std::vector<ast::Parameter>& parameters = function_->definition->parameters;
  if (given == parameters.size() && !values::star_position(*function_->definition)) return;
  const auto bound = values::bind_arguments(*function_->definition, given, {});
  if (const std::string* const fault = std::get_if<std::string>(&bound)) throw Error(ErrorKind::Type, *fault);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const std::optional<values::Value>& value = function_->defaults[i];
    if (value && std::get<0>(bound)[i].arguments.empty()) add_argument(arguments, *value);
  }
}

std::vector<Diagnostic> Kernel::take_warnings() {
  const std::lock_guard lock(mutex_);
  return std::exchange(warnings_, {});
}

Kernel::Counts Kernel::cache_counts() {
  const std::lock_guard lock(mutex_);
  Counts counts;
  for (const Checked& each : checked_) counts.emplace_back(each.parameters, each.prepared->cache_counts());
  return counts;
}

}  // namespace kukri::jit
