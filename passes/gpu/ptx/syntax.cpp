#include "gpu/ptx/syntax.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ckpt::ptx {
namespace {

class Parser {
public:
  explicit Parser(StringRef Text) : Rest(Text) {}

  std::optional<std::vector<Statement>> run() {
    std::vector<Statement> All;
    while (IsValid && !atEnd())
      if (!take(";"))
        All.push_back(statement());
    return IsValid ? std::optional(std::move(All)) : std::nullopt;
  }

private:
  bool atEnd() {
    for (Rest = Rest.ltrim(); Rest.starts_with("//") || Rest.starts_with("/*");)
      Rest = Rest.split(Rest[1] == '/' ? "\n" : "*/").second.ltrim();
    return Rest.empty();
  }

  bool take(StringRef Token) { return !atEnd() && Rest.consume_front(Token); }
  void expect(StringRef Token) { IsValid &= take(Token); }

  StringRef word() {
    atEnd();
    StringRef Start = Rest;
    // LLVM writes a unique number, which makes a label differ, as ${:uid}.
    while (Rest.consume_front("::") || Rest.consume_front("${:uid}") ||
           (!Rest.empty() &&
            (isAlnum(Rest[0]) || StringRef("_$%.").contains(Rest[0])) &&
            Rest.consume_front(Rest.take_front())))
      ;
    IsValid &= Rest.size() < Start.size();
    return Start.drop_back(Rest.size());
  }

  std::vector<Operand> list() {
    std::vector<Operand> Operands;
    do
      Operands.push_back(operand());
    while (IsValid && take(","));
    return Operands;
  }

  Operand operand() {
    Operand O;
    if (take("{")) {
      O = {Operand::Vector, "", false, list()};
      expect("}");
    } else if (take("[")) {
      O = {Operand::Address, "", false, list()};
      bool HasPlus = take("+");
      O.IsNegated = take("-");
      if (HasPlus || O.IsNegated)
        O.Text = word();
      expect("]");
    } else {
      O.IsNegated = take("!") || take("-");
      O.Text = word();
    }
    if (take("<")) {
      O.Parts = list();
      expect(">");
    }
    return take("|") ? Operand{Operand::Pair, "", false, {O, operand()}} : O;
  }

  Statement statement() {
    Statement S;
    if (bool Opens = take("{"); Opens || take("}")) {
      S.Kind = Opens ? Statement::OpenScope : Statement::CloseScope;
      return S;
    }
    if (take("@"))
      S.Guard = operand();
    if (take(".reg")) {
      S.Kind = Statement::Registers;
    } else {
      word().split(S.Modifiers, '.');
      S.Name = S.Modifiers.front();
      S.Modifiers.erase(S.Modifiers.begin());
      if (take(":")) {
        S.Kind = Statement::Label;
        return S;
      }
    }
    while (IsValid && take("."))
      word().split(S.Modifiers, '.');
    if (!take(";")) {
      S.Operands = list();
      expect(";");
    }
    return S;
  }

  StringRef Rest;
  bool IsValid = true;
};

} // namespace

std::optional<std::vector<Statement>> parse(StringRef Text) {
  return Parser(Text).run();
}

} // namespace ckpt::ptx
