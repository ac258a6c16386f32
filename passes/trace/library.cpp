#include "trace/library.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/GlobPattern.h"

using namespace llvm;

namespace ckpt::trace {
namespace {

constexpr std::pair<const char *, const char *> Files[] = {
#include "library_calls.inc"
};

struct Entry {
  std::vector<GlobPattern> Names;
  Description Described;
};

/// The table is part of the plugin, so a mistake in it is a bug.
[[noreturn]] void badTable(StringRef Text) {
  report_fatal_error("library.calls: cannot read '" + Text + "'");
}

Product parseProduct(StringRef Text) {
  Product Factors;
  for (StringRef Word : split(Text, '*')) {
    Word = Word.trim();
    Factor F{Word.consume_front("$") ? Factor::Argument : Factor::Constant};
    if (Word == "result")
      F.TheKind = Factor::Result;
    else if (Word.getAsInteger(10, F.Number))
      badTable(Text);
    Factors.push_back(F);
  }
  return Factors;
}

void parseEffect(StringRef Text, Description &D) {
  bool IsAfter = Text.consume_front("then ");
  auto [Name, Operands] = Text.rtrim(')').split('(');
  if (Name == "math") {
    D.TheKind = Description::Math;
    D.Derivative = Operands;
  } else if (Name == "multiply_add") {
    D.TheKind = Description::MultiplyAdd;
  } else if (Name == "pure") {
    D.TheKind = Description::Pure;
  } else if (Name == "unknown") {
    D.IsPartial = true;
  } else if (Name == "none") {
    D.OnOtherPointers = "";
  } else if (Name == "others") {
    D.OnOtherPointers = Operands;
  } else if (Name != "borrows") {
    Effect &E = (IsAfter ? D.After : D.Before).emplace_back(Effect{Name, {}});
    if (!Operands.empty())
      for (StringRef Operand : split(Operands, ','))
        E.Operands.push_back(parseProduct(Operand));
  }
}

std::vector<Entry> parseTable() {
  std::vector<Entry> Entries(1);
  for (auto [File, Text] : Files)
    for (StringRef Line : split(Text, '\n')) {
      auto [Names, Effects] = Line.split('#').first.split(':');
      SmallVector<StringRef> Words;
      SplitString(Names, Words);
      for (StringRef Name : Words)
        Entries.back().Names.push_back(
            cantFail(GlobPattern::create(Name, /*MaxSubPatterns=*/1024)));
      if (Effects.empty())
        continue;
      for (StringRef Effect : split(Effects, ';'))
        parseEffect(Effect.trim(), Entries.back().Described);
      Entries.emplace_back();
    }
  return Entries;
}

const Description *lookUp(StringRef Name) {
  static const std::vector<Entry> Entries = parseTable();
  static thread_local StringMap<const Description *> Cache;
  auto [Cached, IsNew] = Cache.try_emplace(Name);
  if (IsNew)
    for (const Entry &E : Entries)
      if (any_of(E.Names, [&](auto &Glob) { return Glob.match(Name); }))
        return Cached->second = &E.Described;
  return Cached->second;
}

bool fits(const CallBase &Call, const Description &D) {
  auto IsNumber = [](const Value *V) {
    return V->getType()->isFPOrFPVectorTy() ||
           V->getType()->isIntOrIntVectorTy();
  };
  switch (D.TheKind) {
  case Description::Math:
    return is_contained({1u, 2u}, Call.arg_size()) && IsNumber(&Call) &&
           all_of(Call.args(), IsNumber);
  case Description::MultiplyAdd:
    return Call.arg_size() == 3 && IsNumber(&Call) &&
           all_of(Call.args(), IsNumber);
  case Description::Pure:
    return all_of(Call.args(), IsNumber);
  case Description::Effects:
    break;
  }
  return all_of(D.factors(), [&](Factor F) {
    if (F.TheKind == Factor::Argument)
      return F.Number < Call.arg_size() &&
             Call.getArgOperand(F.Number)->getType()->isIntOrPtrTy();
    return F.TheKind == Factor::Constant || Call.getType()->isIntOrPtrTy();
  });
}

} // namespace

SmallVector<Factor> Description::factors() const {
  SmallVector<Factor> All;
  for (const Effect &E : concat<const Effect>(Before, After))
    for (const Product &Factors : E.Operands)
      append_range(All, Factors);
  return All;
}

bool Description::names(unsigned Argument) const {
  return any_of(factors(), [&](Factor F) {
    return F.TheKind == Factor::Argument && F.Number == Argument;
  });
}

const Description *describe(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isDeclaration())
    return nullptr;
  const Description *D =
      lookUp(GlobalValue::dropLLVMManglingEscape(Callee->getName()));
  return D && fits(Call, *D) ? D : nullptr;
}

} // namespace ckpt::trace
