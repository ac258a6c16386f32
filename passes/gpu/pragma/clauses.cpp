// Recursive descent over the tokens of one pragma:
//
//   clause := ("in" | "out") (list | "(" list ")")
//           | ("mode" | "retries" | "tolerance" | "sample") "(" expression ")"
//   list   := item ("," item)*
//   item   := expression ["[" [expression] ":" expression "]"]

#include "clauses.h"

using namespace clang;
using namespace llvm;

namespace ckpt {
namespace {

StringRef nameOf(const Token &T) {
  return T.is(tok::identifier) ? T.getIdentifierInfo()->getName() : "";
}

bool isClauseName(const Token &T) {
  return is_contained({"in", "out", "mode", "retries", "tolerance", "sample"},
                      nameOf(T));
}

/// The index of the first token outside all brackets for which \p Stops holds,
/// or that closes a bracket from before \p Range. Otherwise, its size.
size_t findOutsideBrackets(Tokens Range, function_ref<bool(size_t)> Stops) {
  unsigned Depth = 0;
  for (auto [Index, T] : enumerate(Range)) {
    if (Depth == 0 && (closesBracket(T) || Stops(Index)))
      return Index;
    Depth += opensBracket(T) - closesBracket(T);
  }
  return Range.size();
}

/// Returns the index of a section's colon, skipping those of conditional
/// expressions.
size_t findSectionColon(Tokens Subscript) {
  unsigned Conditionals = 0;
  return findOutsideBrackets(Subscript, [&](size_t Index) {
    Conditionals += Subscript[Index].is(tok::question);
    return Subscript[Index].is(tok::colon) && Conditionals-- == 0;
  });
}

class Parser {
public:
  Parser(Preprocessor &PP, Tokens Line) : PP(PP), Rest(Line) {}

  std::optional<Clauses> parse() {
    if (!checkBrackets())
      return std::nullopt;
    for (; next().isNot(tok::eod); consume(tok::comma))
      if (!parseClause())
        return std::nullopt;
    return Result;
  }

private:
  const Token &next() const { return Rest.front(); }

  Tokens take(size_t Count) {
    Tokens Taken = Rest.take_front(Count);
    Rest = Rest.drop_front(Count);
    return Taken;
  }

  bool consume(tok::TokenKind Kind) { return !take(next().is(Kind)).empty(); }

  bool fail(const Token &At, const Twine &Message) {
    reportPragmaError(PP, At.getLocation(), Message);
    return false;
  }

  bool checkBrackets() {
    SmallVector<tok::TokenKind> Closers;
    for (const Token &T : Rest) {
      if (opensBracket(T))
        Closers.push_back(T.is(tok::l_paren)    ? tok::r_paren
                          : T.is(tok::l_square) ? tok::r_square
                                                : tok::r_brace);
      else if (!Closers.empty() && T.is(Closers.back()))
        Closers.pop_back();
      else if (!Closers.empty() && (closesBracket(T) || T.is(tok::eod)))
        return fail(T, Twine("expected '") +
                           tok::getPunctuatorSpelling(Closers.back()) + "'");
      else if (closesBracket(T) || T.is(tok::semi))
        return fail(T, "stray '" + PP.getSpelling(T) + "'; remove it");
    }
    return true;
  }

  bool parseClause() {
    const Token &Keyword = take(1).front();
    StringRef Name = nameOf(Keyword);
    if (!isClauseName(Keyword))
      return fail(Keyword,
                  "unknown clause '" + PP.getSpelling(Keyword) +
                      "'; give in, out, mode, retries, tolerance or sample");
    if (Name == "mode")
      return parseOption(Keyword, Result.Mode, "tmr");
    if (Name == "retries")
      return parseOption(Keyword, Result.Retries, "5");
    if (Name == "tolerance")
      return parseOption(Keyword, Result.Tolerance, "1e-6");
    if (Name == "sample")
      return parseOption(Keyword, Result.Sample, "0.05");
    return parseList(Name);
  }

  bool parseOption(const Token &Keyword, Tokens &Value, StringRef Example) {
    StringRef Name = nameOf(Keyword);
    if (!Value.empty())
      return fail(Keyword, "'" + Name + "' is given twice; remove one");
    if (consume(tok::l_paren))
      Value = take(findOutsideBrackets(
          Rest, [&](size_t Index) { return Rest[Index].is(tok::comma); }));
    if (Value.empty() || !consume(tok::r_paren))
      return fail(next(), "'" + Name + "' takes one value, as in '" + Name +
                              "(" + Example + ")'");
    return true;
  }

  /// Without parentheses, an item ends at a name that follows an operand.
  bool endsItem(size_t Index) const {
    return Rest[Index].isOneOf(tok::comma, tok::eod) ||
           (Index > 0 && Rest[Index].is(tok::identifier) &&
            Rest[Index - 1].isOneOf(tok::identifier, tok::r_square,
                                    tok::r_paren));
  }

  /// After a comma, `out y` is a clause but `out mode(tmr)` starts with a
  /// variable.
  bool startsClause() const {
    return isClauseName(next()) && !isClauseName(Rest[1]) &&
           Rest[1].isOneOf(tok::l_paren, tok::identifier);
  }

  bool parseList(StringRef Name) {
    bool HasParentheses = consume(tok::l_paren);
    do {
      Tokens Item = take(findOutsideBrackets(
          Rest, [&](size_t Index) { return endsItem(Index); }));
      if (Item.empty())
        return fail(next(), "expected a variable, as in '" + Name + "(x, y)'");
      if (!parseItem(Item, Name == "out"))
        return false;
    } while (consume(tok::comma) && (HasParentheses || !startsClause()));
    if (HasParentheses ? !consume(tok::r_paren)
                       : next().is(tok::identifier) && !isClauseName(next()))
      return fail(next(), "expected ',' between variables");
    return true;
  }

  bool parseItem(Tokens Item, bool IsOut) {
    size_t Colon = 0;
    Tokens Subscript;
    size_t Open = findOutsideBrackets(Item, [&](size_t Index) {
      if (Item[Index].isNot(tok::l_square))
        return false;
      Subscript = Item.drop_front(Index + 1);
      Colon = findSectionColon(Subscript);
      return Subscript[Colon].is(tok::colon);
    });
    if (Open == Item.size()) {
      Result.Items.push_back({IsOut, Item, {}, {}});
      return true;
    }
    Tokens Count = Subscript.drop_front(Colon + 1);
    size_t End = findSectionColon(Count);
    if (Open == 0 || End == 0 || End + 1 != Count.size())
      return fail(
          Count[End],
          "write a section as 'pointer[first:count]', in one dimension");
    Result.Items.push_back({IsOut, Item.take_front(Open),
                            Subscript.take_front(Colon), Count.drop_back()});
    return true;
  }

  Preprocessor &PP;
  Tokens Rest;
  Clauses Result;
};

} // namespace

std::optional<Clauses> parseClauses(Preprocessor &PP, Tokens Line) {
  return Parser(PP, Line).parse();
}

void reportPragmaError(Preprocessor &PP, SourceLocation At,
                       const Twine &Message) {
  PP.Diag(At, PP.getDiagnostics().getCustomDiagID(DiagnosticsEngine::Error,
                                                  "#pragma redundant: %0"))
      << Message.str();
}

} // namespace ckpt
