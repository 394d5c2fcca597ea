// The syntax tree of all of Python 3.14. Kinds are named as in CPython's `ast`; kinds of one shape share a struct.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "compiler/source/file.hpp"
#include "compiler/source/name.hpp"
#include "compiler/syntax/operators.hpp"

namespace kukri::ast {

// X(kind, struct, what a message calls it)
#define KUKRI_AST_KINDS(X)                                 \
  X(BoolOp, BoolOp, "a boolean operation")                 \
  X(NamedExpr, NamedExpr, "an assignment expression")      \
  X(BinOp, BinOp, "an operation")                          \
  X(UnaryOp, Unary, "an operation")                        \
  X(Lambda, Function, "a lambda")                          \
  X(IfExp, IfExp, "a conditional expression")              \
  X(Dict, Dict, "a dict")                                  \
  X(Set, Sequence, "a set")                                \
  X(ListComp, Comprehension, "a list comprehension")       \
  X(SetComp, Comprehension, "a set comprehension")         \
  X(DictComp, Comprehension, "a dict comprehension")       \
  X(GeneratorExp, Comprehension, "a generator expression") \
  X(Await, Wrapper, "'await'")                             \
  X(Yield, Wrapper, "'yield'")                             \
  X(YieldFrom, Wrapper, "'yield from'")                    \
  X(Compare, Compare, "a comparison")                      \
  X(Call, Call, "a call")                                  \
  X(FormattedValue, FormattedValue, "an f-string")         \
  X(JoinedStr, Sequence, "an f-string")                    \
  X(Interpolation, FormattedValue, "a template string")    \
  X(TemplateStr, Sequence, "a template string")            \
  X(Constant, Constant, "a literal")                       \
  X(Attribute, Attribute, "an attribute")                  \
  X(Subscript, Subscript, "a subscript")                   \
  X(Starred, Wrapper, "a starred expression")              \
  X(Name, Identifier, "a name")                            \
  X(List, Sequence, "a list")                              \
  X(Tuple, Sequence, "a tuple")                            \
  X(Slice, Slice, "a slice")                               \
  X(FunctionDef, Function, "'def'")                        \
  X(AsyncFunctionDef, Function, "'async def'")             \
  X(ClassDef, Class, "'class'")                            \
  X(Return, Wrapper, "'return'")                           \
  X(Delete, Sequence, "'del'")                             \
  X(Assign, Assign, "an assignment")                       \
  X(TypeAlias, TypeAlias, "a 'type' statement")            \
  X(AugAssign, BinOp, "an augmented assignment")           \
  X(AnnAssign, AnnAssign, "an annotated assignment")       \
  X(For, Loop, "'for'")                                    \
  X(AsyncFor, Loop, "'async for'")                         \
  X(While, Loop, "'while'")                                \
  X(If, If, "'if'")                                        \
  X(With, With, "'with'")                                  \
  X(AsyncWith, With, "'async with'")                       \
  X(Match, Match, "'match'")                               \
  X(Raise, Raise, "'raise'")                               \
  X(Try, Try, "'try'")                                     \
  X(TryStar, Try, "'try'")                                 \
  X(Assert, Assert, "'assert'")                            \
  X(Import, Import, "'import'")                            \
  X(ImportFrom, Import, "'import'")                        \
  X(Global, Declaration, "'global'")                       \
  X(Nonlocal, Declaration, "'nonlocal'")                   \
  X(Expr, Wrapper, "an expression")                        \
  X(Pass, Node, "'pass'")                                  \
  X(Break, Node, "'break'")                                \
  X(Continue, Node, "'continue'")                          \
  X(MatchValue, Pattern, "a value pattern")                \
  X(MatchSingleton, Pattern, "a value pattern")            \
  X(MatchSequence, Pattern, "a sequence pattern")          \
  X(MatchMapping, Pattern, "a mapping pattern")            \
  X(MatchClass, Pattern, "a class pattern")                \
  X(MatchStar, Pattern, "a starred pattern")               \
  X(MatchAs, Pattern, "a capture pattern")                 \
  X(MatchOr, Pattern, "an or-pattern")

enum class Kind : std::uint8_t {
#define KUKRI_KIND(kind, type, phrase) kind,
  KUKRI_AST_KINDS(KUKRI_KIND)
#undef KUKRI_KIND
};

std::string_view name_of(Kind kind);
std::string_view phrase_for(Kind kind);

struct Node {
  virtual ~Node() = default;

  template <class T>
  const T& as() const {
    return dynamic_cast<const T&>(*this);
  }

  Kind kind = Kind::Pass;
  bool parenthesized = false;
  Span span;
};

using Nodes = std::vector<const Node*>;

/// How a function, class or module uses names. The parser fills it in.
struct Names {
  struct Use {
    Name name;
    Span span;
  };

  std::vector<Use> bindings;
  std::vector<Use> reads;  ///< Those of nested functions too.
  std::vector<Name> globals, nonlocals;
  std::vector<Name> nested_nonlocals;  ///< What nested functions declare nonlocal and also assign.
  bool yields = false;

  bool is_global(Name name) const;
  bool is_local(Name name) const;
};

struct Constant : Node {
  enum class Type : std::uint8_t { None, True, False, Ellipsis, Int, Float, Imaginary, String, Bytes };

  Type type = Type::None;
  bool huge = false;  ///< An Int of 127 bits or more; only its text is kept.
  bool u_prefix = false;
  __int128 integer = 0;
  double real = 0;
  std::string text;
};

struct Identifier : Node {
  Name name;
};

/// One operand, which a bare `return` or `yield` lacks.
struct Wrapper : Node {
  const Node* value = nullptr;
};

struct Sequence : Node {
  Nodes items;
};

struct BoolOp : Node {
  bool is_and = false;
  Nodes values;
};

struct NamedExpr : Node {
  const Node *target = nullptr, *value = nullptr;
};

struct BinOp : Node {
  BinaryOp op = BinaryOp::Add;
  const Node *left = nullptr, *right = nullptr;
};

struct Unary : Node {
  UnaryOp op = UnaryOp::Not;
  const Node* operand = nullptr;
};

struct IfExp : Node {
  const Node *test = nullptr, *body = nullptr, *orelse = nullptr;
};

struct Dict : Node {
  Nodes keys, values;  ///< A null key is `**value`.
};

struct Comprehension : Node {
  struct Clause {
    const Node *target = nullptr, *iterable = nullptr;
    Nodes conditions;
    bool is_async = false;
  };

  const Node *key = nullptr, *element = nullptr;
  std::vector<Clause> clauses;
};

struct Compare : Node {
  const Node* left = nullptr;
  std::vector<CompareOp> ops;
  Nodes comparators;
};

struct Keyword {
  Name name;  ///< Empty for `**value`.
  const Node* value = nullptr;
};

struct Call : Node {
  const Node* callee = nullptr;
  Nodes arguments;
  std::vector<Keyword> keywords;
};

struct FormattedValue : Node {
  const Node *value = nullptr, *format = nullptr;
  int conversion = -1;
  std::string text;  ///< Of an Interpolation's expression.
};

struct Attribute : Node {
  const Node* value = nullptr;
  Name name;
};

struct Subscript : Node {
  const Node *value = nullptr, *index = nullptr;
};

struct Slice : Node {
  const Node *lower = nullptr, *upper = nullptr, *step = nullptr;
};

struct Parameter {
  enum class Kind : std::uint8_t { PositionalOnly, Ordinary, Star, KeywordOnly, DoubleStar };

  Kind kind = Kind::Ordinary;
  Name name;
  Span span;
  const Node *annotation = nullptr, *default_value = nullptr;
};

struct TypeParameter {
  int stars = 0;
  Name name;
  const Node *bound = nullptr, *default_value = nullptr;
};

/// A `def`, or a lambda, whose body is one Return.
struct Function : Node {
  Name name;
  Span name_span;
  std::vector<Parameter> parameters;
  Nodes body, decorators;
  const Node* returns = nullptr;
  std::vector<TypeParameter> type_parameters;
  Names names;
};

struct Class : Node {
  Name name;
  Nodes bases, body, decorators;
  std::vector<Keyword> keywords;
  std::vector<TypeParameter> type_parameters;
  Names names;
};

struct Assign : Node {
  Nodes targets;
  const Node* value = nullptr;
};

struct AnnAssign : Node {
  const Node *target = nullptr, *annotation = nullptr, *value = nullptr;
};

struct TypeAlias : Node {
  const Node *target = nullptr, *value = nullptr;
  std::vector<TypeParameter> type_parameters;
};

struct Loop : Node {
  const Node* target = nullptr;   ///< Null for `while`.
  const Node* subject = nullptr;  ///< The iterable, or the test.
  Nodes body, orelse;
};

struct If : Node {
  const Node* test = nullptr;
  Nodes body, orelse;
};

struct With : Node {
  struct Item {
    const Node *manager = nullptr, *target = nullptr;
  };

  std::vector<Item> items;
  Nodes body;
};

struct Pattern : Node {
  const Node* value = nullptr;  ///< The value, or the class.
  Name name;                    ///< What it captures.
  Nodes patterns;
  Nodes keys;                     ///< A mapping's.
  std::vector<Keyword> keywords;  ///< A class pattern's.
};

struct Match : Node {
  struct Case {
    const Node *pattern = nullptr, *guard = nullptr;
    Nodes body;
  };

  const Node* subject = nullptr;
  std::vector<Case> cases;
};

struct Raise : Node {
  const Node *exception = nullptr, *cause = nullptr;
};

struct Try : Node {
  struct Handler {
    const Node* type = nullptr;
    Name name;
    Nodes body;
  };

  Nodes body, orelse, finally;
  std::vector<Handler> handlers;
};

struct Assert : Node {
  const Node *test = nullptr, *message = nullptr;
};

struct Import : Node {
  struct Alias {
    std::string path;  ///< Dotted, or "*".
    Name as;
  };

  std::string module;  ///< After `from`.
  int level = 0;       ///< Its leading dots.
  std::vector<Alias> aliases;
};

struct Declaration : Node {
  std::vector<Name> names;
};

/// A parsed file, which owns its nodes and its text.
struct Tree {
  std::shared_ptr<const SourceFile> file;
  Nodes body;
  Names names;
  std::vector<const Function*> functions;  ///< Every def and lambda, at any depth.
  std::deque<std::unique_ptr<Node>> nodes;
};

/// The elements of a tuple or list; any other node alone.
Nodes items_of(const Node& node);

/// What CPython's `ast.dump` gives for each statement, a line each, with strings as `ascii()` spells them.
std::string dump(const Tree& tree);

}  // namespace kukri::ast
