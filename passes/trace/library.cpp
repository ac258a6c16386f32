#include "trace/library.h"

#include "regions/effects/table.h"

using namespace llvm;

namespace ckpt::trace {

using ExpressionPredicate = function_ref<bool(const Expression &)>;

static bool anyPartOf(ArrayRef<Expression> All, ExpressionPredicate Matches) {
  return any_of(All, [&](const Expression &E) {
    return Matches(E) || anyPartOf(E.Operands, Matches);
  });
}

static bool anyPartOfHooks(const TraceEffects &D, ExpressionPredicate Matches) {
  return anyPartOf(D.Before, Matches) || anyPartOf(D.After, Matches);
}

static bool fits(const CallBase &Call, const TraceEffects &D) {
  auto IsNumber = [](const Value *V) {
    return V->getType()->isFPOrFPVectorTy() ||
           V->getType()->isIntOrIntVectorTy();
  };
  switch (D.TheKind) {
  case TraceEffects::Math:
    return is_contained({1u, 2u}, Call.arg_size()) && IsNumber(&Call) &&
           all_of(Call.args(), IsNumber);
  case TraceEffects::MultiplyAdd:
    return Call.arg_size() == 3 && IsNumber(&Call) &&
           all_of(Call.args(), IsNumber);
  case TraceEffects::Pure:
    return all_of(Call.args(), IsNumber);
  case TraceEffects::Hooks:
    break;
  }
  auto IsMissing = [&](const Expression &E) {
    if (E.TheKind == Expression::Argument)
      return E.Number >= Call.arg_size() ||
             !Call.getArgOperand(E.Number)->getType()->isIntOrPtrTy();
    return E.TheKind == Expression::Result && !Call.getType()->isIntOrPtrTy();
  };
  return !anyPartOfHooks(D, IsMissing);
}

const TraceEffects *describe(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isDeclaration())
    return nullptr;
  const TraceEffects *D =
      findTraceEffects(GlobalValue::dropLLVMManglingEscape(Callee->getName()));
  return D && fits(Call, *D) ? D : nullptr;
}

bool isAllocator(const TraceEffects &Described) {
  return anyPartOfHooks(Described, [](const Expression &Hook) {
    return StringRef(Hook.Name).contains("allocate") || Hook.Name == "free";
  });
}

bool isSave(const CallBase &Call) {
  StringRef Name = Call.getCalledOperand()->getName();
  return Call.arg_size() == 2 &&
         (Name == "ckpt_save" || Name == "ckpt_save_async");
}

bool usesArgument(const TraceEffects &Described, unsigned Index) {
  return anyPartOfHooks(Described, [&](const Expression &E) {
    return E.TheKind == Expression::Argument && E.Number == Index;
  });
}

} // namespace ckpt::trace
