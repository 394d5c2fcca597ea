#include "compiler/values/special_methods.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kukri::values {
namespace {

using ast::BinaryOp;

struct Stem {
  BinaryOp op;
  std::string_view text;
};

constexpr Stem kStems[] = {{BinaryOp::Add, "add"},        {BinaryOp::Sub, "sub"},     {BinaryOp::Mult, "mul"},
                           {BinaryOp::MatMult, "matmul"}, {BinaryOp::Div, "truediv"}, {BinaryOp::FloorDiv, "floordiv"},
                           {BinaryOp::Mod, "mod"},        {BinaryOp::Pow, "pow"},     {BinaryOp::LShift, "lshift"},
                           {BinaryOp::RShift, "rshift"},  {BinaryOp::BitAnd, "and"},  {BinaryOp::BitOr, "or"},
                           {BinaryOp::BitXor, "xor"}};

constexpr std::string_view kOthers[] = {
    "eq",   "ne",       "lt",       "le",           "gt",      "ge",    "bool",   "len",    "getitem", "missing",
    "iter", "reversed", "contains", "getattribute", "neg",     "pos",   "invert", "abs",    "round",   "floor",
    "ceil", "trunc",    "int",      "float",        "complex", "index", "divmod", "rdivmod"};

std::string method_for(std::string_view prefix, BinaryOp op) {
  return fmt::format("__{}{}__", prefix, std::ranges::find(kStems, op, &Stem::op)->text);
}

}  // namespace

const std::vector<std::string>& special_methods() {
  static const std::vector<std::string> all = [] {
    std::vector<std::string> names;
    for (const Stem& stem : kStems) {
      for (const char* const prefix : {"", "i", "r"}) names.push_back(method_for(prefix, stem.op));
    }
    for (const std::string_view stem : kOthers) names.push_back(fmt::format("__{}__", stem));
    return names;
  }();
  return all;
}

std::vector<std::string> left_methods(BinaryOp op) { return {method_for("", op), method_for("i", op)}; }

std::vector<std::string> right_methods(BinaryOp op) { return {method_for("r", op)}; }

std::string unary_method(ast::UnaryOp op) {
  return op == ast::UnaryOp::Invert ? "__invert__" : op == ast::UnaryOp::USub ? "__neg__" : "__pos__";
}

std::string comparing_method(ast::CompareOp op) {
  switch (op) {
    case ast::CompareOp::Eq: return "__eq__";
    case ast::CompareOp::NotEq: return "__ne__";
    case ast::CompareOp::Lt: return "__lt__";
    case ast::CompareOp::LtE: return "__le__";
    case ast::CompareOp::Gt: return "__gt__";
    default: return "__ge__";
  }
}

std::vector<std::string> comparing_methods(ast::CompareOp op) {
  switch (op) {
    case ast::CompareOp::Eq:
    case ast::CompareOp::NotEq: return {"__eq__", "__ne__"};
    case ast::CompareOp::Lt:
    case ast::CompareOp::Gt: return {"__lt__", "__gt__"};
    default: return {"__le__", "__ge__"};
  }
}

}  // namespace kukri::values
