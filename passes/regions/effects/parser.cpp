// A recursive-descent parser for this grammar. effect.h explains `trace`.
//
//   table   = { name { name } ":" effects ";" }
//   effects = effect [ "," effects ] | "trace" [ "(" value { "," value } ")" ]
//   name    = { word | "{" [ word ] { "," [ word ] } "}" } [ "*" ]
//   effect  = word [ "(" value { "," value } [ "," text ] ")" ]
//   value   = sum [ "==" sum ] [ "?" value ":" value ]
//   sum     = product { ("+" | "-") product }
//   product = atom { "*" atom }
//   atom    = number | "'" character "'" | "$" number | "$result" | "&" word
//           | "*" atom | "(" value ")" | "{" value { "," value } "}"
//           | word [ "(" [ value { "," value } [ "," "$" number "..." ] ] ")" ]

#include "regions/effects/parser.h"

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
    {"write", Effect::Write, 2, 4, "write(address, size[, count, stride])"},
    {"allocate", Effect::Allocate, 2, 3, "allocate(size, function[, extra])"},
    {"defer", Effect::Defer, 0, 0, "defer"},
    {"release", Effect::Release, 0, 0, "release"},
    {"callback", Effect::Callback, 1, 1, "callback($N)"},
    {"before", Effect::Before, 1, 1, "before(function) or before(call)"},
    {"after", Effect::After, 1, 1, "after(function) or after(call)"},
    {"argument", Effect::Argument, 2, 2, "argument($N, value)"},
    {"replace", Effect::Replace, 1, 1, "replace(function) or replace(call)"},
    {"require", Effect::Require, 2, 2, "require(condition, \"text\")"},
    {"startup", Effect::Startup, 1, 1, "startup(function)"},
    {"numeric", Effect::Numeric, 0, 0, "numeric"},
};

bool hasRightOperands(const Effect &E, const EffectSyntax &Form) {
  if (E.Operands.size() < Form.MinOperands ||
      E.Operands.size() > Form.MaxOperands)
    return false;
  switch (E.TheKind) {
  case Effect::Write:
    return E.Operands.size() != 3;
  case Effect::Allocate:
    return E.Operands[1].TheKind == Expression::Symbol;
  case Effect::Callback:
  case Effect::Argument:
    return E.Operands[0].TheKind == Expression::Argument;
  case Effect::Before:
  case Effect::After:
  case Effect::Replace:
    return is_contained({Expression::Symbol, Expression::Call},
                        E.Operands[0].TheKind);
  case Effect::Require:
    return E.Operands[1].TheKind == Expression::Text;
  case Effect::Startup:
    return E.Operands[0].TheKind == Expression::Symbol;
  default:
    return true;
  }
}

bool isHookOperand(const Expression &E, bool HasResult) {
  if (E.TheKind == Expression::Multiply)
    return isHookOperand(E.Operands[0], HasResult) &&
           isHookOperand(E.Operands[1], HasResult);
  return E.TheKind == Expression::Constant ||
         E.TheKind == Expression::Argument ||
         (E.TheKind == Expression::Result && HasResult);
}

/// Replaces each list in braces by its element \p Index.
void choose(Expression &E, size_t Index) {
  while (E.TheKind == Expression::Choice)
    E = Expression(E.Operands[Index]);
  for (Expression &Operand : E.Operands)
    choose(Operand, Index);
}

/// Translates the items of a `trace` effect.
class TraceBuilder {
public:
  explicit TraceBuilder(const Effects &ForRegions) : ForRegions(ForRegions) {}

  /// Returns false if \p Item is malformed, or refers to an effect that the
  /// entry lacks.
  bool add(const Expression &Item) {
    if (Item.TheKind == Expression::Symbol)
      return addWord(Item.Name);
    if (Item.TheKind == Expression::Call &&
        is_contained({"math", "others", "after", "copy_from"}, Item.Name))
      return Item.Operands.size() == 1 && addUnary(Item.Name, Item.Operands[0]);
    return addHook(Trace.Before, Item);
  }

  TraceEffects Trace;

private:
  bool addWord(StringRef Word) {
    if (const Effect *Write = find(Effect::Write); Write && Word == "write")
      return addHook(Trace.After, call("write", Write->Operands));
    if (const Effect *New = find(Effect::Allocate); New && Word == "allocate")
      return addHook(Trace.After, call("allocate", {{Expression::Result},
                                                    New->Operands[0]}));
    if (find(Effect::Release) && Word == "release")
      return addHook(Trace.Before, call("free", {{Expression::Argument, 0}}));

    if (Word == "multiply_add")
      Trace.TheKind = TraceEffects::MultiplyAdd;
    else if (Word == "pure")
      Trace.TheKind = TraceEffects::Pure;
    else if (Word == "partial")
      Trace.IsPartial = true;
    else if (Word == "none")
      Trace.OnOtherPointers.clear();
    else
      return false;
    return true;
  }

  bool addUnary(StringRef Word, const Expression &Operand) {
    if (Word == "after")
      return addHook(Trace.After, Operand);
    if (Word == "copy_from") {
      const Effect *Write = find(Effect::Write);
      return Write &&
             addHook(Trace.After, call("copy", {Write->Operands[0], Operand,
                                                Write->Operands[1]}));
    }
    if (Word == "math") {
      Trace.TheKind = TraceEffects::Math;
      Trace.Derivative = Operand.Name;
    } else {
      Trace.OnOtherPointers = Operand.Name;
    }
    return Operand.TheKind == Expression::Symbol;
  }

  bool addHook(std::vector<Expression> &Hooks, const Expression &Hook) {
    Hooks.push_back(Hook);
    return Hook.TheKind == Expression::Call &&
           all_of(Hook.Operands, [&](const Expression &Operand) {
             return isHookOperand(Operand, &Hooks == &Trace.After);
           });
  }

  static Expression call(const char *Hook, std::vector<Expression> Operands) {
    return {Expression::Call, 0, Hook, std::move(Operands)};
  }

  const Effect *find(Effect::Kind Kind) const {
    auto Found =
        find_if(ForRegions, [&](const Effect &E) { return E.TheKind == Kind; });
    return Found == ForRegions.end() ? nullptr : &*Found;
  }

  const Effects &ForRegions;
};

/// The first error empties the input, which ends every loop.
class Parser {
public:
  Parser(MemoryBufferRef Text, TableOrigin Origin)
      : Text(Text), Origin(Origin), Rest(Text.getBuffer()) {
    // Some editors start a file with a byte-order mark.
    Rest.consume_front("\xEF\xBB\xBF");
  }

  Expected<std::vector<EffectsEntry>> parseTable() {
    std::vector<EffectsEntry> Entries;
    for (skipSpace(); !Rest.empty(); skipSpace())
      parseEntry(Entries);
    if (!FirstError.empty())
      return createStringError(inconvertibleErrorCode(), Twine(FirstError));
    return Entries;
  }

private:
  /// Adds one entry, or one for each choice if the effects have braces.
  void parseEntry(std::vector<EffectsEntry> &Entries) {
    EffectsEntry Entry;
    NamesByChoice.clear();
    HasChoices = false;
    AreChoicesAlike = true;
    do
      append_range(Entry.Names,
                   parseName(Entry.Names.empty() ? "a function's name"
                                                 : "':' or a function's name"));
    while (!accept(":") && FirstError.empty());
    skipSpace();
    StringRef Start = Rest;
    do {
      if (Origin == TableOrigin::BuiltIn && accept("trace")) {
        Entry.ForTracer = parseTrace(Entry.ForRegions);
        break;
      }
      Entry.ForRegions.push_back(parseEffect());
      Entry.Source = Start.drop_back(Rest.size());
    } while (accept(","));
    expect(";");
    if (!HasChoices || !FirstError.empty())
      return Entries.push_back(std::move(Entry));
    for (auto [Index, Names] : enumerate(NamesByChoice)) {
      EffectsEntry &Chosen = Entries.emplace_back(Entry);
      Chosen.Names = Names;
      for (Effect &E : Chosen.ForRegions)
        for (Expression &Operand : E.Operands)
          choose(Operand, Index);
    }
  }

  /// Braces expand as they do in a shell.
  std::vector<std::string> parseName(const char *What) {
    skipSpace();
    const char *Start = Rest.data();
    std::vector<std::string> Names = {""};
    size_t FirstChoices = 1;
    while (Rest.starts_with("{") || (!Rest.empty() && isInWord(Rest.front()))) {
      SmallVector<StringRef> Choices = parseChoices();
      if (FirstChoices == 1)
        FirstChoices = Choices.size();
      for (const std::string &Stem : std::exchange(Names, {}))
        for (StringRef Choice : Choices)
          Names.push_back(Stem + Choice.str());
    }
    if (is_contained(Names, ""))
      fail(Start, Twine("expected ") + What);
    if (Rest.consume_front("*"))
      for (std::string &Name : Names)
        Name += '*';
    AreChoicesAlike &=
        NamesByChoice.empty() || NamesByChoice.size() == FirstChoices;
    NamesByChoice.resize(FirstChoices);
    for (auto [Index, Name] : enumerate(Names))
      NamesByChoice[Index * FirstChoices / Names.size()].push_back(Name);
    return Names;
  }

  SmallVector<StringRef> parseChoices() {
    if (!Rest.consume_front("{"))
      return {optionalWord()};
    SmallVector<StringRef> Choices;
    do
      Choices.push_back(optionalWord());
    while (accept(","));
    expect("}");
    return Choices;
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
    HasResult = Form->Kind == Effect::After || Form->Kind == Effect::Require;
    if (accept("("))
      Result.Operands =
          parseOperands(Form->Kind == Effect::Require ? Expression::Text
                                                      : Expression::Constant);
    if (!hasRightOperands(Result, *Form))
      fail(Start, Twine("expected ") + Form->Usage);
    return Result;
  }

  TraceEffects parseTrace(const Effects &ForRegions) {
    const char *Start = Rest.data();
    TraceBuilder Builder(ForRegions);
    HasResult = true;
    if (accept("("))
      for (const Expression &Item : parseOperands(Expression::Constant))
        if (!Builder.add(Item))
          fail(Start, "cannot use '" + Item.Name + "' in this trace");
    return std::move(Builder.Trace);
  }

  /// Parses up to the closing parenthesis. If \p Last is Text or Arguments, the
  /// last operand may be of that kind. Any other kind allows only values.
  std::vector<Expression> parseOperands(Expression::Kind Last) {
    std::vector<Expression> Operands;
    if (accept(")"))
      return Operands;
    do {
      if (Last == Expression::Text && !Operands.empty() && accept("\"")) {
        Operands.push_back(parseText());
        break;
      }
      Expression &Operand = Operands.emplace_back(parseValue());
      if (Last == Expression::Arguments &&
          Operand.TheKind == Expression::Argument && accept("...")) {
        Operand.TheKind = Last;
        break;
      }
    } while (accept(","));
    expect(")");
    return Operands;
  }

  Expression parseText() {
    StringRef Words = Rest.substr(0, Rest.find_first_of("\"\r\n"));
    Rest = Rest.drop_front(Words.size());
    if (!Rest.consume_front("\""))
      fail(Rest.data(), "expected '\"'");
    return {Expression::Text, 0, Words.str()};
  }

  Expression parseValue() {
    Expression Left = parseSum();
    if (accept("=="))
      Left = {Expression::Equal, 0, "", {Left, parseSum()}};
    if (!accept("?"))
      return Left;
    Expression IfTrue = parseValue();
    expect(":");
    return {Expression::Select, 0, "", {Left, IfTrue, parseValue()}};
  }

  /// Parses what follows the opening brace at \p Start.
  Expression parseChoice(const char *Start) {
    Expression Choice{Expression::Choice};
    do
      Choice.Operands.push_back(parseValue());
    while (accept(","));
    expect("}");
    if (!AreChoicesAlike || Choice.Operands.size() != NamesByChoice.size())
      fail(Start, "expected one value for each choice in the first braces of "
                  "every name");
    HasChoices = true;
    return Choice;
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
    skipSpace();
    const char *Start = Rest.data();
    if (accept("$result")) {
      if (!HasResult)
        fail(Start, "only 'after' and 'require' can use $result");
      return {Expression::Result};
    }
    if (accept("$"))
      return {Expression::Argument, number()};
    if (accept("&"))
      return {Expression::Variable, 0, word("a variable's name")};
    if (accept("*"))
      return {Expression::Pointee, 0, "", {parseAtom()}};
    if (accept("{"))
      return parseChoice(Start);
    if (Rest.size() >= 3 && Rest[0] == '\'' && Rest[2] == '\'') {
      Rest = Rest.drop_front(3);
      return {Expression::Constant, uint8_t(Start[1])};
    }
    if (accept("(")) {
      Expression Inner = parseValue();
      expect(")");
      return Inner;
    }
    if (!Rest.empty() && isDigit(Rest.front()))
      return {Expression::Constant, number()};

    std::string Name = word("a number, an argument such as $0, or a call");
    if (!accept("("))
      return {Expression::Symbol, 0, Name};
    bool IsBuiltIn = Name == "min" || Name == "max";
    Expression Call{Expression::Call, 0, Name,
                    parseOperands(IsBuiltIn ? Expression::Constant
                                            : Expression::Arguments)};
    if (IsBuiltIn) {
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

  static bool isInWord(char C) { return isAlnum(C) || C == '_' || C == '.'; }

  StringRef optionalWord() {
    skipSpace();
    StringRef Word = Rest.take_while(isInWord);
    Rest = Rest.drop_front(Word.size());
    return Word;
  }

  std::string word(const char *What) {
    StringRef Word = optionalWord();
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
  TableOrigin Origin;
  StringRef Rest;
  std::string FirstError;
  bool HasResult = false; ///< The current effect may use $result.

  /// The current entry's names, by their choice in their first braces.
  std::vector<std::vector<std::string>> NamesByChoice;
  bool AreChoicesAlike = true; ///< Each of those braces has as many choices.
  bool HasChoices = false;     ///< The entry's effects have braces too.
};

} // namespace

Expected<std::vector<EffectsEntry>> parseEffects(MemoryBufferRef Text,
                                                 TableOrigin Origin) {
  return Parser(Text, Origin).parseTable();
}

} // namespace ckpt
