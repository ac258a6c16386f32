// A program may define a function of its own, in another file, under a name
// that has a `trace` effect. Only the running program knows whether there is
// such an override, so each call asks the runtime:
//
//   call @read(...)    %own = __ckpt_trace_override(@read)
//                      if %own is null: call @read(...), as described
//                      else:            call %own(...), as any other function
//
// The second call is indirect, or the optimiser would take it for the
// library's.

#include "trace/hooks.h"
#include "trace/library.h"
#include "trace/trace.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;

namespace ckpt::trace {

/// Names that start with an underscore belong to the implementation. An
/// executable's copy of ckpt hides libckpt.so, but is no override of it.
static bool mayBeUsersName(StringRef Name) {
  return isAlpha(Name.front()) && !Name.starts_with("llvm.") &&
         !Name.starts_with("ckpt_") && Name != "bkp_memory";
}

static StringRef symbolOf(const Function &F) {
  return GlobalValue::dropLLVMManglingEscape(F.getName());
}

/// Whether \p U is a described call that may reach the program's own code. The
/// C library itself calls an override of an allocator, which must therefore
/// keep its meaning.
static bool mayCallOverride(const User &U) {
  auto *Call = dyn_cast<CallBase>(&U);
  const TraceEffects *D = Call ? describe(*Call) : nullptr;
  return D && !isAllocator(*D) && !Call->hasFnAttr(Attribute::ReturnsTwice) &&
         mayBeUsersName(symbolOf(*Call->getCalledFunction()));
}

void announceDescribed(IRBuilderBase &B, const FunctionSet &Traced) {
  for (Function &F : *B.GetInsertBlock()->getModule()) {
    auto NeedsAnnouncing = [&](const User *U) {
      auto *Call = dyn_cast<CallBase>(U);
      return mayCallOverride(*U) && Call->getCalledFunction() == &F &&
             Traced.contains(Call->getFunction());
    };
    if (any_of(F.users(), NeedsAnnouncing))
      hook::Described(B, &F,
                      B.CreateGlobalString(symbolOf(F), "ckpt.described"));
  }
}

static void divert(CallBase &Call) {
  Function *Callee = Call.getCalledFunction();
  assert(Callee && "only a direct call is described");
  // The address of a dso_local callee may be that of a PLT stub.
  Callee->setDSOLocal(Callee->isImplicitDSOLocal());

  IRBuilder<> B(&Call);
  Value *Own = hook::Override(B, Callee);
  Value *IsAbsent = B.CreateIsNull(Own);
  // versionCallSite makes the two calls. Its test is then replaced by ours.
  CallBase &Described = versionCallSite(Call, Own, /*BranchWeights=*/nullptr);
  auto *Branch = cast<BranchInst>(
      Described.getParent()->getSinglePredecessor()->getTerminator());
  auto *Unused = cast<Instruction>(Branch->getCondition());
  Branch->setCondition(IsAbsent);
  Unused->eraseFromParent();
  Call.setCalledOperand(Own);
}

void divertOverrides(Function &F) {
  for (Instruction *I : to_vector(make_pointer_range(instructions(F))))
    if (mayCallOverride(*I))
      divert(cast<CallBase>(*I));
}

const Value *namedCallee(const CallBase &Call) {
  auto *Source = dyn_cast<CallBase>(Call.getCalledOperand());
  return Source && hook::Override.isCalledBy(*Source) ? Source->getArgOperand(0)
                                                      : Call.getCalledOperand();
}

} // namespace ckpt::trace
