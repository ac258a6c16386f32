// The Clang plugin for `#pragma redundant`. It replaces
//
//   #pragma redundant in(x) out(c[0:n]) mode(tmr)
//
// with the macros of <ckpt/redundant.h>, which prefix the next statement:
//
//   __CKPT_REDUNDANT((::__ckpt::Mode::tmr), (3), (0), (1),
//                    __CKPT_VARIABLE(0, 0, (0), (0), x),
//                    __CKPT_VARIABLE(1, 1, (0), (n), c))
//
// So Clang checks the expressions, and templates, lambdas and -E need nothing
// special. The ckpt-redundant pass does the rest.

#include "clauses.h"
#include "launch_check.h"

#include "clang/Lex/Pragma.h"

using namespace clang;

namespace ckpt {
namespace {

class Expansion {
public:
  Expansion(Preprocessor &PP, SourceLocation At, const Clauses &Given)
      : PP(PP), At(At) {
    addText("__CKPT_REDUNDANT((");
    addMode(Given.Mode);
    addText(")");
    addArgument(Given.Retries, "3");
    addArgument(Given.Tolerance, "0");
    addArgument(Given.Sample, "1");
    for (const ListItem &Item : Given.Items)
      addItem(Item);
    addText(")");
  }

  void enter() {
    PP.EnterTokenStream(Tokens(Result).copy(PP.getPreprocessorAllocator()),
                        /*DisableMacroExpansion=*/false, /*IsReinject=*/false);
  }

private:
  /// Each token gets a real spelling, which -E prints.
  void addText(StringRef Text) {
    Lexer Raw(SourceLocation(), PP.getLangOpts(), Text.begin(), Text.begin(),
              Text.end());
    Token T;
    for (Raw.LexFromRawLexer(T); T.isNot(tok::eof); Raw.LexFromRawLexer(T)) {
      StringRef Spelling(Raw.getBufferLocation() - T.getLength(),
                         T.getLength());
      PP.CreateString(Spelling, T, At, At);
      if (T.is(tok::raw_identifier))
        PP.LookUpIdentifierInfo(T);
      T.clearFlag(Token::StartOfLine);
      T.setFlag(Token::LeadingSpace);
      Result.push_back(T);
    }
  }

  void addArgument(Tokens Value, StringRef Default) {
    addText(",(");
    if (Value.empty())
      addText(Default);
    llvm::append_range(Result, Value);
    addText(")");
  }

  /// `dmr` and `tmr` may stand anywhere in the expression.
  void addMode(Tokens Mode) {
    if (Mode.empty())
      addText("::__ckpt::Mode::dmr");
    for (const Token &T : Mode) {
      if (T.is(tok::identifier) &&
          llvm::is_contained({"dmr", "tmr"},
                             T.getIdentifierInfo()->getName()) &&
          !Result.back().isOneOf(tok::coloncolon, tok::period, tok::arrow))
        addText("::__ckpt::Mode::");
      Result.push_back(T);
    }
  }

  void addItem(const ListItem &Item) {
    addText(",__CKPT_VARIABLE(");
    addText(Item.IsOut ? "1," : "0,");
    addText(Item.Count.empty() ? "0" : "1");
    addArgument(Item.First, "0");
    addArgument(Item.Count, "0");
    addText(",");
    llvm::append_range(Result, Item.Base);
    addText(")");
  }

  Preprocessor &PP;
  SourceLocation At;
  SmallVector<Token, 64> Result;
};

class RedundantHandler : public PragmaHandler {
public:
  RedundantHandler() : PragmaHandler("redundant") {}

  void HandlePragma(Preprocessor &PP, PragmaIntroducer Introducer,
                    Token &) override {
    SmallVector<Token, 32> Line;
    do
      PP.Lex(Line.emplace_back());
    while (Line.back().isNot(tok::eod));

    if (std::optional<Clauses> Given = parseClauses(PP, Line)) {
      Check.start(PP, Introducer.Loc);
      Expansion(PP, Introducer.Loc, *Given).enter();
    }
  }

private:
  LaunchCheck Check;
};

PragmaHandlerRegistry::Add<RedundantHandler>
    Registered("redundant", "Guard a kernel launch against silent faults");

} // namespace
} // namespace ckpt
