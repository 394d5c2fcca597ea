#include "compiler/codegen/nvptx/numba_layout.hpp"

namespace kukri::codegen {
namespace {

using llvm::Value;

enum ArrayField : std::uint8_t { kSize = 2, kItemSize, kData, kShape, kStrides };

/// The members of a type that Numba holds as a struct of them; an Optional's flag comes last.
std::optional<std::vector<Type>> struct_members(Type type) {
  if (type.is_complex()) return std::vector<Type>(2, real_part(type.scalar()));
  if (type.is(TypeKind::Vector)) return std::vector(type.count(), type.element());
  if (type.is(TypeKind::Optional)) return std::vector<Type>{type.element(), Scalar::Bool};
  return type.is(TypeKind::Tuple) || type.is(TypeKind::Composite) ? std::optional(type.members()) : std::nullopt;
}

Value* take(Operands& values) {
  Value* const first = values.front();
  values = values.drop_front();
  return first;
}

Value* array_to_numba(Builder& b, Type type, Operands& parts) {
  Value* value = llvm::Constant::getNullValue(numba_type(b.getContext(), type));
  const auto set = [&](llvm::ArrayRef<unsigned> field, Value* part) {
    value = b.CreateInsertValue(value, part, field);
  };
  const auto rank = static_cast<unsigned>(type.rank());
  Value* const item_size = b.getInt64(type.element().item_size());
  Value* size = b.getInt64(1);
  for (unsigned i = 0; i < rank; ++i) {
    const unsigned axis = type.layout() == Layout::F ? i : rank - 1 - i;
    set({kShape, axis}, parts[1 + axis]);
    set({kStrides, axis}, type.layout() == Layout::Any ? parts[1 + rank + axis] : b.CreateMul(size, item_size));
    size = b.CreateMul(size, parts[1 + axis]);
  }
  set(kSize, size);
  set(kItemSize, item_size);
  set(kData, parts.front());
  parts = parts.drop_front(type.parts().size());
  return value;
}

}  // namespace

llvm::Type* numba_type(llvm::LLVMContext& context, Type type) {
  llvm::Type* const pointer = llvm_type(context, Repr::Ptr);
  if (type.is(TypeKind::Array)) {
    llvm::Type* const count = llvm_type(context, Repr::I64);
    llvm::Type* const axes = llvm::ArrayType::get(count, type.rank());
    return llvm::StructType::get(pointer, pointer, count, count, pointer, axes, axes);
  }
  if (const auto members = struct_members(type)) {
    std::vector<llvm::Type*> fields;
    for (const Type member : *members) fields.push_back(numba_type(context, member));
    return llvm::StructType::get(context, fields);
  }
  if (type.parts().empty()) return pointer;
  const Repr part = type.parts().front();
  return llvm_type(context, part == Repr::I1 ? Repr::I8 : is_float(part) && bit_width(part) == 16 ? Repr::I16 : part);
}

void from_numba(Builder& b, Type type, Value* value, std::vector<Value*>& parts) {
  if (type.is(TypeKind::Array)) {
    parts.push_back(b.CreateExtractValue(value, kData));
    for (unsigned field = kShape; field <= (type.layout() == Layout::Any ? kStrides : kShape); ++field) {
      for (unsigned axis = 0; axis < static_cast<unsigned>(type.rank()); ++axis)
        parts.push_back(b.CreateExtractValue(value, {field, axis}));
    }
  } else if (const auto members = struct_members(type)) {
    for (unsigned i = 0; i < members->size(); ++i) {
      const unsigned field = type.is(TypeKind::Optional) ? 1 - i : i;
      from_numba(b, (*members)[field], b.CreateExtractValue(value, field), parts);
    }
  } else if (!type.parts().empty()) {
    const Repr part = type.parts().front();
    parts.push_back(part == Repr::I1 ? b.CreateIsNotNull(value)
                                     : b.CreateBitCast(value, llvm_type(b.getContext(), part)));
  }
}

Value* to_numba(Builder& b, Type type, Operands& parts) {
  if (type.is(TypeKind::Array)) return array_to_numba(b, type, parts);
  llvm::Type* const layout = numba_type(b.getContext(), type);
  Value* value = llvm::Constant::getNullValue(layout);
  if (const auto members = struct_members(type)) {
    for (unsigned i = 0; i < members->size(); ++i) {
      const unsigned field = type.is(TypeKind::Optional) ? 1 - i : i;
      value = b.CreateInsertValue(value, to_numba(b, (*members)[field], parts), field);
    }
  } else if (!type.parts().empty()) {
    value = b.CreateZExtOrBitCast(take(parts), layout);
  }
  return value;
}

void flatten(llvm::Type* type, std::vector<llvm::Type*>& leaves) {
  if (!type->isAggregateType()) return leaves.push_back(type);
  for (unsigned i = 0; llvm::Type* const member = llvm::ExtractValueInst::getIndexedType(type, i); ++i)
    flatten(member, leaves);
}

Value* unflatten(Builder& b, llvm::Type* type, Operands& leaves) {
  if (!type->isAggregateType()) return take(leaves);
  Value* value = llvm::Constant::getNullValue(type);
  for (unsigned i = 0; llvm::Type* const member = llvm::ExtractValueInst::getIndexedType(type, i); ++i)
    value = b.CreateInsertValue(value, unflatten(b, member, leaves), i);
  return value;
}

}  // namespace kukri::codegen
