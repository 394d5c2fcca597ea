#include "compiler/aot/manifest.hpp"

#include <nlohmann/json.hpp>

#include "runtime/support/fail.hpp"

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

Json describe(const rt::FailureSite& site) {
  const auto type_of = [](rt::FailureMark kind) {
    switch (kind) {
      case rt::FailureMark::Unsigned:
      case rt::FailureMark::FormattedUnsigned: return "uint64";
      case rt::FailureMark::Float64:
      case rt::FailureMark::Float32: return "float64";
      case rt::FailureMark::Bool: return "bool";
      case rt::FailureMark::Minus: return "sign";
      default: return "int64";
    }
  };
  const rt::FailureMessage message(site.message);
  Json pieces = Json::array();
  for (const auto& value : message.values)
    pieces.insert(pieces.end(), {Json(value.before), Json{{"type", type_of(value.kind)}}});
  pieces.push_back(message.after);
  return {{"exception", site.exception}, {"message", pieces}, {"file", site.file}, {"line", site.line}};
}

/// How a host that launches bare code hears of an exception.
Json describe_failures(std::span<const Described> kernels) {
  Json sites = Json::array();
  for (const Described& kernel : kernels) {
    for (const rt::FailureSite& site : kernel.image.failure_sites) sites.push_back(describe(site));
  }
  if (sites.empty()) return {};
  const auto field = [](const char* name, const char* type, std::size_t offset, int count) {
    return Json{
        {"name", name}, {"dtype", type}, {"offset", offset}, {"shape", count == 1 ? Json::array() : Json{count}}};
  };
  using Record = rt::FailureRecord;
  const Json fields = {
      field("complete", "uint32", offsetof(Record, complete), 1), field("site", "uint32", offsetof(Record, site), 1),
      field("block", "uint32", offsetof(Record, block), 3), field("thread", "uint32", offsetof(Record, thread), 3),
      field("values", "int64", offsetof(Record, values), rt::kFailureValues)};
  return {{"symbol", rt::kFailureChannelSymbol},
          {"flags_size", sizeof(rt::FailureFlags)},
          {"record", {{"item_size", sizeof(Record)}, {"fields", fields}}},
          {"sites", sites}};
}

Json describe(const Described& kernel) {
  const rt::KernelImage& image = kernel.image;
  Json parameters = Json::array();
  std::int64_t offset = 0;
  for (const Piece& piece : pieces_of(kernel.job)) {
    for (const Word& word : piece.words)
      parameters.push_back(describe(piece, word, offset, image.written[parameters.size()]));
  }
  Json json = {{"name", image.name},
               {"entry", image.entry},
               {"signature", "(" + to_string(kernel.job.signature.parameters) + ")"},
               {"static_shared_bytes", image.shared_bytes},
               {"dynamic_shared_bytes", image.tile_bytes},
               {"max_threads", image.max_threads > 0 ? Json(image.max_threads) : Json()},
               {"cooperative", image.cooperative},
               {"parameters", parameters}};
  for (const rt::Demand& each : image.demands) {
    if (each.kind == rt::Demand::Kind::Copied) json["parameters"][each.first]["written"] = true;
    json["refused_launches"].push_back(each.refusal);
  }
  if (const std::optional<Reduction>& shape = kernel.reduction)
    json["reduction"] = {{"threads", shape->threads},
                         {"values_per_block", shape->values_per_block},
                         {"most_blocks", shape->most_blocks}};
  return json;
}

}  // namespace

void require_portable(const jit::Compilation& compiled) {
  if (compiled.checked().program.captured.empty()) return;
  fail(ErrorKind::Value,
       "'{}' has captured an array in this process's device memory, so it cannot be exported; pass the array as an "
       "argument",
       compiled.describe().name);
}

std::string manifest(std::span<const Described> kernels, std::span<const std::string> architectures, bool is_bare) {
  Json json = {{"version", kFormatVersion}, {"architectures", architectures}, {"kernels", Json::array()}};
  for (const Described& kernel : kernels) json["kernels"].push_back(describe(kernel));
  if (is_bare) json["failures"] = describe_failures(kernels);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace kukri::aot
