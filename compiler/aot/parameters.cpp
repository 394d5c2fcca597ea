#include "compiler/aot/parameters.hpp"

#include <algorithm>

#include "compiler/values/classes.hpp"
#include "runtime/types/type_limits.hpp"

namespace kukri::aot {
namespace {

using Role = Word::Role;

/// For the parts of a type that has no numeric type of its own.
std::optional<Scalar> scalar_for(Repr part) {
  for (int i = 0; i < kScalarCount; ++i) {
    if (repr_of(static_cast<Scalar>(i)) == part) return static_cast<Scalar>(i);
  }
  return std::nullopt;
}

std::vector<Word> words_of(Type type) {
  if (type.is_complex())
    return {{Role::Real, 0, real_part(type.scalar())}, {Role::Imaginary, 0, real_part(type.scalar())}};
  if (type.is_number()) return {{Role::Value, 0, type.scalar()}};
  std::vector<Word> words;
  for (const Repr part : type.parts()) {
    const int index = static_cast<int>(words.size());
    if (part == Repr::Ptr) {
      words.push_back({Role::Data});
    } else if (type.is(TypeKind::Array)) {
      words.push_back({index <= type.rank() ? Role::Extent : Role::Stride, (index - 1) % type.rank(), Scalar::Int64});
    } else {
      words.push_back({Role::Value, index, type.is(TypeKind::Vector) ? type.element().scalar() : scalar_for(part)});
    }
  }
  return words;
}

std::size_t next_word(const std::vector<Piece>& pieces) {
  return pieces.empty() ? 0 : pieces.back().first_word + pieces.back().words.size();
}

/// The record of its class, if its fields have the annotated types. Otherwise itself.
Type layout_for(Type instance) {
  const std::shared_ptr<const values::Value> owner = values::class_numbered(instance.class_number());
  const std::optional<Type> layout = owner ? values::layout_if_any(*owner) : std::nullopt;
  return layout && values::instance_type_of(*layout) == instance ? *layout : instance;
}

void append(std::vector<Piece>& pieces, const std::string& name, Type type, bool optional) {
  const std::size_t next = next_word(pieces);
  if (type.is(TypeKind::Tuple) || type.is(Form::Instance) || type.is(Form::Small)) {
    for (std::size_t i = 0; i < type.members().size(); ++i) {
      const std::string member = type.labels().empty() ? std::to_string(i) : type.labels()[i];
      append(pieces, name + "_" + member, type.members()[i], optional);
    }
  } else if (type.is(TypeKind::Optional)) {
    pieces.push_back({name + "_present", Scalar::Bool, next, {{Role::Present, 0, Scalar::Bool}}, optional});
    append(pieces, name, type.element(), true);
  } else if (type.is(Form::Packed)) {
    const std::vector words(type.parts().size(), Word{Role::Value, 0, Scalar::UInt64});
    pieces.push_back({name, type.element(), next, words, optional, true});
  } else if (type.is(TypeKind::Enum)) {
    append(pieces, name, type.element(), optional);
  } else if (!type.parts().empty()) {
    pieces.push_back({name, type, next, words_of(type), optional});
  }
}

}  // namespace

std::vector<Piece> pieces_of(const jit::Job& job) {
  const std::vector<ast::Parameter>& declared = job.function->definition->parameters;
  const std::size_t star = values::star_position(*job.function->definition).value_or(declared.size());
  const std::size_t count = job.signature.parameters.size();
  std::vector<Piece> pieces;
  for (std::size_t i = 0; i < count; ++i) {
    // Keyword-only parameters follow the members of `*args`.
    const bool follows_star = i >= star && count - i < declared.size() - star;
    std::string name = declared[follows_star ? declared.size() - (count - i) : std::min(i, star)].name.str();
    if (i >= star && !follows_star) name += fmt::format("_{}", i - star);
    append(pieces, name, job.signature.parameters[i], false);
  }
  return pieces;
}

jit::Job with_structs_by_value(jit::Job job) {
  std::vector<Type>& parameters = job.signature.parameters;
  const auto may_be_struct = [](Type type) { return type.is(TypeKind::Record) || type.is(Form::Instance); };
  if (std::ranges::none_of(parameters, may_be_struct)) return job;
  const std::vector<bool> written = jit::Prepared(job).written();
  std::size_t word = 0;
  for (Type& each : parameters) {
    const Type record = each.is(Form::Instance) ? layout_for(each) : each;
    const bool is_read = record.is(TypeKind::Record) && (record != each || !written[word]);
    word += each.parts().size();
    if (is_read && record.item_size() > 0 && record.item_size() <= limits::kPackedBytes) each = Type::packed(record);
  }
  return job;
}

}  // namespace kukri::aot
