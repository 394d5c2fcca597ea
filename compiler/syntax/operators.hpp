// Python's operators.
#pragma once

#include <cstdint>
#include <string_view>

namespace kukri::ast {

enum class BinaryOp : std::uint8_t {
  Add,
  Sub,
  Mult,
  MatMult,
  Div,
  Mod,
  Pow,
  LShift,
  RShift,
  BitOr,
  BitXor,
  BitAnd,
  FloorDiv
};
enum class UnaryOp : std::uint8_t { Invert, Not, UAdd, USub };
enum class CompareOp : std::uint8_t { Eq, NotEq, Lt, LtE, Gt, GtE, Is, IsNot, In, NotIn };

inline constexpr std::string_view kBinarySymbols[] = {"+",  "-",  "*", "@", "/", "%", "**",
                                                      "<<", ">>", "|", "^", "&", "//"};
inline constexpr std::string_view kUnarySymbols[] = {"~", "not", "+", "-"};
inline constexpr std::string_view kCompareSymbols[] = {"==", "!=", "<",      "<=", ">",
                                                       ">=", "is", "is not", "in", "not in"};

inline std::string_view symbol_of(BinaryOp op) { return kBinarySymbols[static_cast<int>(op)]; }
inline std::string_view symbol_of(UnaryOp op) { return kUnarySymbols[static_cast<int>(op)]; }
inline std::string_view symbol_of(CompareOp op) { return kCompareSymbols[static_cast<int>(op)]; }

}  // namespace kukri::ast
