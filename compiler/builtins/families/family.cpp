#include "compiler/builtins/families/family.hpp"

namespace kukri::builtins {
namespace {

constexpr Family kNoHooks = {};

const Family& family_of_composite(Form form) {
  switch (form) {
    case Form::Range: return kRangeFamily;
    case Form::Slice: return kSliceFamily;
    case Form::Enumerate: return kEnumerateFamily;
    case Form::Zip: return kZipFamily;
    case Form::Reversed: return kReversedFamily;
    case Form::Unrolled: return kUnrolledFamily;
    case Form::Flat: return kFlatFamily;
    case Form::NdIndex: return kNdIndexFamily;
    case Form::Method: return kMethodFamily;
    case Form::Function: return kFunctionTypeFamily;
    case Form::Declared: return kDeclaredFamily;
    case Form::Text: return kTextFamily;
    case Form::Row: return kRowFamily;
    case Form::Instance: return kInstanceFamily;
    case Form::Super: return kSuperFamily;
    case Form::Union: return kUnionFamily;
    case Form::Partial: return kPartialFamily;
    case Form::Keywords: return kKeywordsFamily;
    case Form::Small: return kSmallFamily;
    case Form::Tile: return kTileFamily;
    case Form::Packed:
    case Form::Formatted:
    case Form::Null:
    case Form::Nullable: break;
  }
  return kNoHooks;
}

}  // namespace

const Family& family_of(Type type) {
  switch (type.kind()) {
    case TypeKind::Scalar: return kNumberFamily;
    case TypeKind::Datetime: return kDatetimeFamily;
    case TypeKind::Timedelta: return kTimedeltaFamily;
    case TypeKind::Chars: return kStringFamily;
    case TypeKind::Record: return kRecordFamily;
    case TypeKind::Array: return kArrayFamily;
    case TypeKind::Pointer: return kPointerFamily;
    case TypeKind::Tuple: return kTupleFamily;
    case TypeKind::Enum: return kEnumFamily;
    case TypeKind::Vector: return kVectorFamily;
    case TypeKind::Constant: return kConstantFamily;
    case TypeKind::Choice: return kChoiceFamily;
    case TypeKind::Composite: return family_of_composite(type.form());
    case TypeKind::None:
    case TypeKind::Optional: break;
  }
  return kNoHooks;
}

const Family& family_of(Type left, Type right) {
  const Family& first = family_of(left);
  const Family& second = family_of(right);
  return second.priority > first.priority ? second : first;
}

}  // namespace kukri::builtins
