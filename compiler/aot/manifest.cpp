#include "compiler/aot/manifest.hpp"

#include <nlohmann/json.hpp>

namespace kukri::aot {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

void add_layout(Json& json, Type record) {
  json["item_size"] = record.item_size();
  json["fields"] = Json::array();
  for (const Field& field : record.fields()) {
    Json& each = json["fields"].emplace_back(
        Json{{"name", field.name}, {"dtype", field.type.str()}, {"offset", field.offset}, {"shape", field.shape}});
    if (field.type.is(TypeKind::Record)) add_layout(each, field.type);
  }
}

Json describe(const Piece& piece, const Word& word, std::int64_t& offset, bool written) {
  static constexpr const char* kRoles[] = {"value", "real", "imag", "present", "data", "extent", "stride"};
  const int size = word.scalar ? byte_size(*word.scalar) : 8;
  offset = (offset + size - 1) / size * size;
  Json json = {{"name", piece.name},
               {"role", kRoles[static_cast<int>(word.role)]},
               {"type", word.scalar ? name_of(*word.scalar) : "pointer"},
               {"offset", offset},
               {"size", size}};
  offset += size;
  if (word.role == Word::Role::Extent || word.role == Word::Role::Stride) json["axis"] = word.axis;
  if (word.role == Word::Role::Data) json["written"] = written;
  if (word.role == Word::Role::Data && piece.type.is(TypeKind::Array)) {
    static constexpr const char* kLayouts[] = {"C", "F", "strided"};
    json["dtype"] = piece.type.element().str();
    json["layout"] = kLayouts[static_cast<int>(piece.type.layout())];
  }
  const Type element = piece.type.is(TypeKind::Array) ? piece.type.element() : piece.type;
  if (&word == piece.words.data() && element.is(TypeKind::Record)) add_layout(json, element);
  return json;
}

Json describe(const Described& kernel) {
  const rt::KernelImage& image = kernel.image;
  Json parameters = Json::array();
  std::int64_t offset = 0;
  for (const Piece& piece : pieces_of(kernel.job)) {
    for (const Word& word : piece.words)
      parameters.push_back(describe(piece, word, offset, image.written[parameters.size()]));
  }
  return {{"name", image.name},
          {"entry", image.entry},
          {"signature", "(" + to_string(declared_parameters(kernel.job)) + ")"},
          {"static_shared_bytes", image.shared_bytes},
          {"max_threads", image.max_threads > 0 ? Json(image.max_threads) : Json()},
          {"cooperative", image.cooperative},
          {"parameters", parameters}};
}

}  // namespace

std::string manifest(std::span<const Described> kernels, std::span<const std::string> architectures) {
  Json json = {{"version", kFormatVersion}, {"architectures", architectures}, {"kernels", Json::array()}};
  for (const Described& kernel : kernels) json["kernels"].push_back(describe(kernel));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace kukri::aot
