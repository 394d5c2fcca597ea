// The C++ types that kernels take, and their dtypes. A struct's fields are found by the compiler, so it needs no
// declaration.
#pragma once

#include <kukri/kukri.h>

#include <bit>
#include <complex>
#include <kukri/failures.hpp>
#include <ranges>
#include <string_view>
#include <tuple>

// CUDA's.
struct __half;
struct __nv_bfloat16;

namespace kukri {

template <class T>
concept Numeric = (std::is_integral_v<T> && sizeof(T) <= 8) || std::same_as<T, float> || std::same_as<T, double> ||
                  std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>> ||
                  std::same_as<T, ::__half> || std::same_as<T, ::__nv_bfloat16>;

/// A plain struct of up to 32 fields, with no base class and no bit-field.
template <class T>
concept Struct = std::is_class_v<T> && !Numeric<T> && std::is_aggregate_v<T> && std::is_trivially_copyable_v<T> &&
                 std::is_standard_layout_v<T> && !std::is_empty_v<T> && !std::ranges::range<T>;

template <class T>
concept Element = Numeric<T> || Struct<T>;

template <Element T>
kukri_dtype dtype_of();

namespace detail {

#define KUKRI_EACH_1(F) F(1)
#define KUKRI_EACH_2(F) KUKRI_EACH_1(F), F(2)
#define KUKRI_EACH_3(F) KUKRI_EACH_2(F), F(3)
#define KUKRI_EACH_4(F) KUKRI_EACH_3(F), F(4)
#define KUKRI_EACH_5(F) KUKRI_EACH_4(F), F(5)
#define KUKRI_EACH_6(F) KUKRI_EACH_5(F), F(6)
#define KUKRI_EACH_7(F) KUKRI_EACH_6(F), F(7)
#define KUKRI_EACH_8(F) KUKRI_EACH_7(F), F(8)
#define KUKRI_EACH_9(F) KUKRI_EACH_8(F), F(9)
#define KUKRI_EACH_10(F) KUKRI_EACH_9(F), F(10)
#define KUKRI_EACH_11(F) KUKRI_EACH_10(F), F(11)
#define KUKRI_EACH_12(F) KUKRI_EACH_11(F), F(12)
#define KUKRI_EACH_13(F) KUKRI_EACH_12(F), F(13)
#define KUKRI_EACH_14(F) KUKRI_EACH_13(F), F(14)
#define KUKRI_EACH_15(F) KUKRI_EACH_14(F), F(15)
#define KUKRI_EACH_16(F) KUKRI_EACH_15(F), F(16)
#define KUKRI_EACH_17(F) KUKRI_EACH_16(F), F(17)
#define KUKRI_EACH_18(F) KUKRI_EACH_17(F), F(18)
#define KUKRI_EACH_19(F) KUKRI_EACH_18(F), F(19)
#define KUKRI_EACH_20(F) KUKRI_EACH_19(F), F(20)
#define KUKRI_EACH_21(F) KUKRI_EACH_20(F), F(21)
#define KUKRI_EACH_22(F) KUKRI_EACH_21(F), F(22)
#define KUKRI_EACH_23(F) KUKRI_EACH_22(F), F(23)
#define KUKRI_EACH_24(F) KUKRI_EACH_23(F), F(24)
#define KUKRI_EACH_25(F) KUKRI_EACH_24(F), F(25)
#define KUKRI_EACH_26(F) KUKRI_EACH_25(F), F(26)
#define KUKRI_EACH_27(F) KUKRI_EACH_26(F), F(27)
#define KUKRI_EACH_28(F) KUKRI_EACH_27(F), F(28)
#define KUKRI_EACH_29(F) KUKRI_EACH_28(F), F(29)
#define KUKRI_EACH_30(F) KUKRI_EACH_29(F), F(30)
#define KUKRI_EACH_31(F) KUKRI_EACH_30(F), F(31)
#define KUKRI_EACH_32(F) KUKRI_EACH_31(F), F(32)
#define KUKRI_EACH_33(F) KUKRI_EACH_32(F), F(33)
#define KUKRI_BRACES(n) \
  {                     \
  }
#define KUKRI_FIELD(n) field##n
#define KUKRI_TRY(n)                                             \
  if constexpr (requires { T{KUKRI_EACH_##n(KUKRI_BRACES)}; }) { \
    auto& [KUKRI_EACH_##n(KUKRI_FIELD)] = value;                 \
    return std::tie(KUKRI_EACH_##n(KUKRI_FIELD));                \
  } else

/// A struct has as many fields as it can be given initialisers.
template <class T>
constexpr auto fields_in(T& value) {
  static_assert(
      !requires { T{KUKRI_EACH_33(KUKRI_BRACES)}; },
      "describe a struct of more than 32 fields with kukri_struct_dtype");
  // clang-format off
  KUKRI_TRY(32) KUKRI_TRY(31) KUKRI_TRY(30) KUKRI_TRY(29) KUKRI_TRY(28) KUKRI_TRY(27) KUKRI_TRY(26) KUKRI_TRY(25)
  KUKRI_TRY(24) KUKRI_TRY(23) KUKRI_TRY(22) KUKRI_TRY(21) KUKRI_TRY(20) KUKRI_TRY(19) KUKRI_TRY(18) KUKRI_TRY(17)
  KUKRI_TRY(16) KUKRI_TRY(15) KUKRI_TRY(14) KUKRI_TRY(13) KUKRI_TRY(12) KUKRI_TRY(11) KUKRI_TRY(10) KUKRI_TRY(9)
  KUKRI_TRY(8) KUKRI_TRY(7) KUKRI_TRY(6) KUKRI_TRY(5) KUKRI_TRY(4) KUKRI_TRY(3) KUKRI_TRY(2) KUKRI_TRY(1)
  static_assert(sizeof(T) == 0, "kukri cannot find this struct's fields; describe it with kukri_struct_dtype");
  // clang-format on
}

#undef KUKRI_TRY
#undef KUKRI_FIELD
#undef KUKRI_BRACES

template <class T>
inline T sample{};

template <class T>
struct Address {
  T* of;
};

template <class T, std::size_t I>
constexpr auto address_of() {
  auto& field = std::get<I>(fields_in(sample<T>));
  return Address<std::remove_reference_t<decltype(field)>>{&field};
}

// The compiler spells a template's argument in these, and so tells of a type's name or a field's.
template <class T>
const char* spelt_type() {
  return __PRETTY_FUNCTION__;
}
template <auto Field>
const char* spelt_field() {
  return __PRETTY_FUNCTION__;
}

inline std::string last_word(std::string_view text) {
  constexpr std::string_view kPunctuation = " &()*,.:<=>[]{}";
  text = text.substr(0, text.find_last_not_of(kPunctuation) + 1);
  return std::string(text.substr(text.find_last_of(kPunctuation) + 1));
}

/// Without its scope, and without the arguments of a template.
inline std::string bare_name(std::string_view spelt) {
  std::string outside;
  int depth = 0;
  for (const char each : spelt) {
    depth += each == '<' ? 1 : each == '>' ? -1 : 0;
    if (depth == 0) outside += each;
  }
  return last_word(outside);
}

struct FieldType {
  kukri_dtype dtype;
  std::vector<std::int64_t> shape;
};

template <class T>
inline constexpr bool kIsStdArray = false;
template <class T, std::size_t N>
inline constexpr bool kIsStdArray<std::array<T, N>> = N > 0;

template <class T>
FieldType field_type() {
  if constexpr (Element<T>) {
    return {dtype_of<T>(), {}};
  } else if constexpr (std::is_pointer_v<T>) {
    return {KUKRI_UINT64, {}};
  } else if constexpr (std::is_enum_v<T>) {
    return field_type<std::underlying_type_t<T>>();
  } else if constexpr ((std::is_array_v<T> && !std::same_as<std::remove_extent_t<T>, char>) || kIsStdArray<T>) {
    using Item = std::ranges::range_value_t<T>;
    FieldType type = field_type<Item>();
    type.shape.insert(type.shape.begin(), sizeof(T) / sizeof(Item));
    return type;
  } else {
    return {KUKRI_BYTES, {sizeof(T)}};
  }
}

template <class T, std::size_t... I>
kukri_dtype describe(std::index_sequence<I...> /*fields*/) {
  using Fields = decltype(fields_in(sample<T>));
  const auto offset_of = [](const void* field) {
    return static_cast<std::size_t>(static_cast<const char*>(field) - reinterpret_cast<const char*>(&sample<T>));
  };
  const std::string names[] = {last_word(spelt_field<address_of<T, I>()>())...};
  const FieldType types[] = {field_type<std::remove_cvref_t<std::tuple_element_t<I, Fields>>>()...};
  const kukri_field fields[] = {{names[I].c_str(), offset_of(&std::get<I>(fields_in(sample<T>))), types[I].dtype,
                                 static_cast<std::int32_t>(types[I].shape.size()), types[I].shape.data()}...};
  kukri_dtype dtype = 0;
  throw_if(kukri_struct_dtype(bare_name(spelt_type<T>()).c_str(), sizeof(T), fields, sizeof...(I), &dtype));
  return dtype;
}

}  // namespace detail

template <Element T>
kukri_dtype dtype_of() {
  constexpr int kStep = std::countr_zero(sizeof(T));
  if constexpr (Struct<T>) {
    using Fields = decltype(detail::fields_in(detail::sample<T>));
    static const kukri_dtype dtype = detail::describe<T>(std::make_index_sequence<std::tuple_size_v<Fields>>());
    return dtype;
  } else if constexpr (std::same_as<T, bool>) {
    return KUKRI_BOOL;
  } else if constexpr (std::is_integral_v<T>) {
    return (std::is_signed_v<T> ? KUKRI_INT8 : KUKRI_UINT8) + kStep;
  } else if constexpr (sizeof(T) == 2) {
    return std::same_as<T, ::__half> ? KUKRI_FLOAT16 : KUKRI_BFLOAT16;
  } else {
    return std::is_floating_point_v<T> ? KUKRI_FLOAT32 + kStep - 2 : KUKRI_COMPLEX64 + kStep - 3;
  }
}

}  // namespace kukri
