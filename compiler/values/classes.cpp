#include "compiler/values/classes.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "compiler/source/limits.hpp"
#include "compiler/values/data.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::values {
namespace {

constexpr int kDeepestInstance = 6;

struct Registry {
  static Registry& get() {
    static auto* const registry = new Registry;
    return *registry;
  }

  rt::ShortMutex mutex;
  std::map<std::int64_t, std::weak_ptr<Object>> classes;
  std::size_t size_to_prune = 0;
  std::atomic<ClassFinder> finder = nullptr;
};

std::vector<Name> stored_fields(const Value& type, Span where) {
  std::vector<Name> names;
  if (const auto* const tuple = type.as<NamedTupleClass>()) {
    for (const std::string& label : tuple->labels) names.emplace_back(label);
    return names;
  }
  for (const auto& each : lineage_of(type)) {
    if (!each->fields) continue;
    for (const DataField& field : *each->fields) {
      if (!field.is_init_only) names.push_back(field.name);
    }
    return names;
  }
  Diagnostic(Code::Arguments, where, "a signature or an array cannot hold instances of {}", type.describe())
      .help("make it a dataclass or a named tuple, whose annotations give the layout")
      .raise();
}

Type layout_at(const Value& type, Span where, int depth);

std::optional<Value> annotation_of(const Value& type, Name name) {
  for (const auto& each : lineage_of(type)) {
    if (std::optional<Value> annotation = each->annotations->lookup(name)) return annotation;
  }
  return std::nullopt;
}

bool is_small_array(Type type) {
  return !type.extents().empty() && type.element().is_number() && std::ranges::count(type.extents(), kAnyExtent) == 0;
}

Type instance_type_at(const Value& type, int depth) {
  const auto* const tuple = type.as<NamedTupleClass>();
  std::vector<Name> names = stored_fields(type, {});
  if (tuple == nullptr) std::ranges::sort(names, {}, &Name::str);
  std::vector<std::string> labels;
  std::vector<Type> members;
  for (const Name& name : names) {
    const Value annotation = annotation_of(type, name).value_or(Value());
    Type member = annotation.dtype().value_or(Type());
    if (is_small_array(member)) member = Type::small(member.element().scalar(), member.extents());
    if (const auto* const choices = annotation.as<EnumClass>()) member = choices->type.value_or(Type());
    const bool has_fields =
        annotation.is<NamedTupleClass>() ||
        std::ranges::any_of(lineage_of(annotation), [](auto& each) { return each->fields.has_value(); });
    // A class that holds itself ends in None.
    if (has_fields && depth < kDeepestInstance) member = instance_type_at(annotation, depth + 1);
    labels.push_back(name.str());
    members.push_back(member);
  }
  return tuple != nullptr ? tuple->type(members)
                          : Type::instance(class_info(type)->name, class_info(type)->number, labels, members);
}

Field annotated_field(const Value& type, Name name, Span where, int depth) {
  const std::optional<Value> annotation = annotation_of(type, name);
  if (annotation && annotation->poison()) annotation->poison()->explain(where, name.str()).raise();
  if (annotation && annotation->is<NamedTupleClass>()) return {name.str(), layout_at(*annotation, where, depth + 1)};
  const std::optional<Type> named = annotation ? annotation->dtype() : std::nullopt;
  if (named && named->item_size() > 0) return {name.str(), *named};
  if (named && is_small_array(*named)) return {name.str(), named->element(), 0, named->extents()};
  if (annotation && class_info(*annotation) && class_info(*annotation)->obstacle.empty())
    return {name.str(), layout_at(*annotation, where, depth + 1)};
  Diagnostic(Code::Arguments, where, "a struct or an array cannot hold instances of {}, since its field '{}' {}",
             type.describe(), name.str(),
             annotation ? "is annotated with " + annotation->describe() : "has no annotation")
      .help("annotate it with a number's type, a small array's such as float32[3], or another such class")
      .raise();
}

/// As a C compiler lays out a struct.
Type layout_at(const Value& type, Span where, int depth) {
  if (depth > limits::kTupleDepth) {
    Diagnostic(Code::Limit, where, "{} holds itself, or classes past the limit of {} deep", type.describe(),
               limits::kTupleDepth)
        .raise();
  }
  std::vector<Field> fields;
  std::int64_t size = 0;
  std::int64_t widest = 1;
  const auto align = [&](std::int64_t alignment) { return size = (size + alignment - 1) / alignment * alignment; };
  for (const Name name : stored_fields(type, where)) {
    Field& field = fields.emplace_back(annotated_field(type, name, where, depth));
    std::int64_t bytes = field.type.item_size();
    for (const std::int64_t extent : field.shape) bytes = std::min(bytes * extent, limits::kLocalBytes + 1);
    field.offset = align(field.type.alignment());
    size += bytes;
    widest = std::max<std::int64_t>(widest, field.type.alignment());
  }
  if (size == 0 || size > limits::kLocalBytes) {
    Diagnostic(Code::Limit, where, "an array's element has from 1 to {} bytes, which an instance of {} has not",
               limits::kLocalBytes, type.describe())
        .raise();
  }
  const std::shared_ptr<const ClassInfo> info = class_info(type);
  return Type::record(std::move(fields), align(widest), true).of_class(info->name, info->number);
}

}  // namespace

std::shared_ptr<const ClassInfo> class_info(const Value& value) {
  const Value& holder = value.is<NamedTupleClass>() ? value.as<NamedTupleClass>()->members : value;
  return holder.is<Namespace>() ? holder.as<Namespace>()->members->class_info() : nullptr;
}

std::vector<std::shared_ptr<const ClassInfo>> lineage_of(const Value& type) {
  std::vector<std::shared_ptr<const ClassInfo>> all = {class_info(type)};
  for (const Value& ancestor : all.front() ? all.front()->ancestors : Values()) all.push_back(class_info(ancestor));
  std::erase(all, nullptr);
  return all;
}

Type layout_of(const Value& type, Span where) { return layout_at(type, where, 0); }

std::optional<Type> layout_if_any(const Value& type) {
  try {
    return layout_of(type, {});
  } catch (const CompileError&) {
    return std::nullopt;
  }
}

Type annotated_instance_type(const Value& type) { return instance_type_at(type, 0); }

Type instance_type_of(Type layout) {
  std::vector<Field> fields = layout.fields();
  const std::shared_ptr<const Value> type = class_numbered(layout.class_number());
  const auto* const tuple = type ? type->as<NamedTupleClass>() : nullptr;
  if (tuple == nullptr) std::ranges::sort(fields, {}, &Field::name);
  std::vector<std::string> labels;
  std::vector<Type> members;
  for (const Field& field : fields) {
    labels.push_back(field.name);
    members.push_back(!field.shape.empty()             ? Type::small(field.type.scalar(), field.shape)
                      : field.type.class_number() != 0 ? instance_type_of(field.type)
                                                       : field.type);
  }
  return tuple != nullptr ? tuple->type(members)
                          : Type::instance(layout.name(), layout.class_number(), labels, members);
}

std::int64_t new_class_number() {
  static std::atomic<std::int64_t> last = 0;
  return ++last;
}

void register_class(std::int64_t number, const Value& type) {
  Registry& registry = Registry::get();
  const std::lock_guard lock(registry.mutex);
  registry.classes[number] = type.share<Object>();
  if (registry.classes.size() <= registry.size_to_prune) return;
  std::erase_if(registry.classes, [](const auto& entry) { return entry.second.expired(); });
  registry.size_to_prune = 2 * registry.classes.size();
}

void set_class_finder(ClassFinder finder) { Registry::get().finder = finder; }

std::shared_ptr<const Value> class_numbered(std::int64_t number) {
  Registry& registry = Registry::get();
  std::shared_ptr<Object> found;
  {
    const std::lock_guard lock(registry.mutex);
    if (const auto entry = registry.classes.find(number); entry != registry.classes.end()) found = entry->second.lock();
  }
  if (found) return std::make_shared<Value>(std::move(found));
  const ClassFinder finder = registry.finder;
  return finder != nullptr ? finder(number) : nullptr;
}

}  // namespace kukri::values
