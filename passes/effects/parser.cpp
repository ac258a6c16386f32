//   table   = { name { name } ":" effect { "," effect } ";" }
//   effect  = word [ "(" sum { "," sum } ")" ]
//   sum     = product { ("+" | "-") product }
//   product = atom { "*" atom }
//   atom    = number | "$" number | word [ "(" [ sum { "," sum } ] ")" ]
//           | "(" sum ")"

#include "effects/parser.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ckpt {
namespace {

struct EffectSyntax {
  StringLiteral Word;
  Effect::Kind Kind;
  unsigned MinOperands, MaxOperands;
  const char *Usage;
};

constexpr EffectSyntax Syntax[] = {
    {"none", Effect::None, 0, 0, "none"},
    {"errno", Effect::Errno, 0, 0, "errno"},
    {"write", Effect::Write, 2, 2, "write(address, size)"},
    {"allocate", Effect::Allocate, 2, 3, "allocate(size, function[, extra])"},
    {"defer", Effect::Defer, 0, 0, "defer"},
    {"callback", Effect::Callback, 1, 1, "callback($N)"},
    {"before", Effect::Before, 1, 1, "before(function)"},
    {"after", Effect::After, 1, 1, "after(function)"},
    {"argument", Effect::Argument, 2, 2, "argument($N, value)"},
    {"replace", Effect::Replace, 1, 1, "replace(function)"},
};

bool hasRightOperands(const Effect &E, const EffectSyntax &Form) {
  if (E.Operands.size() < Form.MinOperands ||
      E.Operands.size() > Form.MaxOperands)
    return false;
  switch (E.TheKind) {
  case Effect::Allocate:
    return E.Operands[1].TheKind == Expression::Symbol;
  case Effect::Callback:
  case Effect::Argument:
    return E.Operands[0].TheKind == Expression::Argument;
  case Effect::Before:
  case Effect::After:
  case Effect::Replace:
    return E.Operands[0].TheKind == Expression::Symbol;
  default:
    return true;
  }
}

/// The first error empties the input, which ends every loop.
class Parser {
public:
  explicit Parser(MemoryBufferRef Text) : Text(Text), Rest(Text.getBuffer()) {
    Rest.consume_front("\xEF\xBB\xBF");
  }

  Expected<std::vector<EffectsEntry>> parseTable() {
    std::vector<EffectsEntry> Entries;
    for (skipSpace(); !Rest.empty(); skipSpace())
      Entries.push_back(parseEntry());
    if (!FirstError.empty())
      return createStringError(inconvertibleErrorCode(), Twine(FirstError));
    return Entries;
  }

private:
  EffectsEntry parseEntry() {
    EffectsEntry Entry;
    do {
      std::string Name = word(Entry.Names.empty() ? "a function's name"
                                                  : "':' or a function's name");
      Entry.Names.push_back(Rest.consume_front("*") ? Name + "*" : Name);
    } while (!accept(":") && FirstError.empty());
    do
      Entry.TheEffects.push_back(parseEffect());
    while (accept(","));
    expect(";");
    return Entry;
  }

  Effect parseEffect() {
    skipSpace();
    const char *Start = Rest.data();
    std::string Word = word("an effect");
    const auto *Form =
        find_if(Syntax, [&](const EffectSyntax &S) { return S.Word == Word; });
    if (Form == std::end(Syntax)) {
      fail(Start, "unknown effect '" + Word + "'");
      return {};
    }
    Effect Result{Form->Kind, {}};
    if (accept("("))
      Result.Operands = parseOperands();
    if (!hasRightOperands(Result, *Form))
      fail(Start, Twine("expected ") + Form->Usage);
    return Result;
  }

  std::vector<Expression> parseOperands() {
    std::vector<Expression> Operands;
    if (accept(")"))
      return Operands;
    do
      Operands.push_back(parseSum());
    while (accept(","));
    expect(")");
    return Operands;
  }

  Expression parseSum() {
    Expression Left = parseProduct();
    for (bool IsPlus; (IsPlus = accept("+")) || accept("-");)
      Left = {IsPlus ? Expression::Add : Expression::Subtract,
              0,
              "",
              {Left, parseProduct()}};
    return Left;
  }

  Expression parseProduct() {
    Expression Left = parseAtom();
    while (accept("*"))
      Left = {Expression::Multiply, 0, "", {Left, parseAtom()}};
    return Left;
  }

  Expression parseAtom() {
    if (accept("$"))
      return {Expression::Argument, number()};
    if (accept("(")) {
      Expression Inner = parseSum();
      expect(")");
      return Inner;
    }
    if (!Rest.empty() && isDigit(Rest.front()))
      return {Expression::Constant, number()};

    const char *Start = Rest.data();
    std::string Name = word("a number, an argument such as $0, or a call");
    if (!accept("("))
      return {Expression::Symbol, 0, Name};
    Expression Call{Expression::Call, 0, Name, parseOperands()};
    if (Name == "min" || Name == "max") {
      Call.TheKind = Name == "min" ? Expression::Min : Expression::Max;
      if (Call.Operands.size() != 2)
        fail(Start, Name + " takes two operands");
    }
    return Call;
  }

  void skipSpace() {
    for (Rest = Rest.ltrim(); Rest.starts_with("#"); Rest = Rest.ltrim())
      Rest = Rest.drop_until([](char C) { return C == '\n'; });
  }

  bool accept(StringRef Token) {
    skipSpace();
    return Rest.consume_front(Token);
  }

  void expect(StringRef Token) {
    if (!accept(Token))
      fail(Rest.data(), "expected '" + Token + "'");
  }

  std::string word(const char *What) {
    skipSpace();
    StringRef Word = Rest.take_while(
        [](char C) { return isAlnum(C) || C == '_' || C == '.'; });
    Rest = Rest.drop_front(Word.size());
    if (Word.empty())
      fail(Rest.data(), Twine("expected ") + What);
    return Word.str();
  }

  uint64_t number() {
    uint64_t Value = 0;
    if (Rest.consumeInteger(10, Value))
      fail(Rest.data(), "expected a number");
    return Value;
  }

  void fail(const char *At, const Twine &Message) {
    StringRef Before(Text.getBufferStart(), At - Text.getBufferStart());
    if (FirstError.empty())
      FirstError =
          (Text.getBufferIdentifier() + ":" + Twine(Before.count('\n') + 1) +
           ":" + Twine(Before.size() - Before.rfind('\n')) + ": " + Message)
              .str();
    Rest = Rest.take_front(0);
  }

  MemoryBufferRef Text;
  StringRef Rest;
  std::string FirstError;
};

} // namespace

Expected<std::vector<EffectsEntry>> parseEffects(MemoryBufferRef Text) {
  return Parser(Text).parseTable();
}

} // namespace ckpt
