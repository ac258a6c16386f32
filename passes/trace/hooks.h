// Calls to the tracing runtime. Their IR types are worked out from its abi.h.
#ifndef CKPT_PASSES_TRACE_HOOKS_H
#define CKPT_PASSES_TRACE_HOOKS_H

#include "ckpt-runtime/trace/abi.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace ckpt::trace {

constexpr llvm::StringLiteral HookPrefix = "__ckpt_trace_";

/// Whether a hook looks at the program's memory, or only at the tracer's.
enum class Access { Tracer, Program };

inline llvm::Value *callHook(llvm::IRBuilderBase &B, const llvm::Twine &Name,
                             Access Touches, llvm::Type *Result,
                             llvm::ArrayRef<llvm::Value *> Arguments) {
  llvm::SmallVector<llvm::Type *, 6> Types;
  for (llvm::Value *Argument : Arguments)
    Types.push_back(Argument->getType());
  llvm::CallInst *Call = B.CreateCall(
      B.GetInsertBlock()->getModule()->getOrInsertFunction(
          (HookPrefix + Name).str(),
          llvm::FunctionType::get(Result, Types, /*isVarArg=*/false)),
      Arguments);
  Call->setDoesNotThrow();
  if (Touches == Access::Tracer)
    Call->setOnlyAccessesInaccessibleMemory();
  return Call;
}

template <class Signature> struct Hook;

template <class Result, class... Parameters>
struct Hook<Result(Parameters...)> {
  llvm::StringLiteral Name;
  Access Touches;

  /// Emits a call. Each argument is a Value, or an integer for a constant.
  template <class... Arguments>
  llvm::Value *operator()(llvm::IRBuilderBase &B, Arguments... Given) const {
    return callHook(B, Name, Touches, typeOf<Result>(B),
                    {valueOf(typeOf<Parameters>(B), Given)...});
  }

  bool isCalledBy(const llvm::CallBase &Call) const {
    llvm::StringRef Callee = Call.getCalledOperand()->getName();
    return Callee.consume_front(HookPrefix) && Callee == Name;
  }

private:
  template <class T> static llvm::Type *typeOf(llvm::IRBuilderBase &B) {
    if constexpr (std::is_void_v<T>)
      return B.getVoidTy();
    else if constexpr (std::is_pointer_v<T>)
      return B.getPtrTy();
    else if constexpr (std::is_floating_point_v<T>)
      return B.getDoubleTy();
    else
      return B.getIntNTy(8 * sizeof(T));
  }

  static llvm::Value *valueOf(llvm::Type *, llvm::Value *V) { return V; }
  static llvm::Value *valueOf(llvm::Type *T, uint64_t Number) {
    return llvm::ConstantInt::get(T, Number);
  }
};

namespace hook {

// NOLINTBEGIN(bugprone-macro-parentheses): a name is being declared.
#define CKPT_HOOK(Variable, Name, Touches)                                     \
  inline constexpr Hook<decltype(__ckpt_trace_##Name)> Variable {              \
    #Name, Access::Touches                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)
CKPT_HOOK(Module, module, Program);
CKPT_HOOK(Global, global, Program);
CKPT_HOOK(Name, name, Program);
CKPT_HOOK(Depth, depth, Tracer);
CKPT_HOOK(Site, site, Tracer);
CKPT_HOOK(Version, version, Tracer);
CKPT_HOOK(Described, described, Program);
CKPT_HOOK(Override, override, Tracer);
CKPT_HOOK(Linear, linear, Tracer);
CKPT_HOOK(Depend, depend, Tracer);
CKPT_HOOK(Mix, mix, Tracer);
CKPT_HOOK(Keep, keep, Tracer);
CKPT_HOOK(Output, output, Tracer);
CKPT_HOOK(Errno, errno, Tracer);
CKPT_HOOK(Load, load, Tracer);
CKPT_HOOK(Store, store, Program);
CKPT_HOOK(Lock, lock, Program);
CKPT_HOOK(Unlock, unlock, Program);
CKPT_HOOK(Mark, mark, Tracer);
CKPT_HOOK(Local, local, Program);
CKPT_HOOK(Leave, leave, Tracer);
CKPT_HOOK(Call, call, Program);
CKPT_HOOK(Enter, enter, Tracer);
CKPT_HOOK(Pass, pass, Program);
CKPT_HOOK(Take, take, Tracer);
CKPT_HOOK(TakeObject, take_object, Program);
CKPT_HOOK(Assembly, assembly, Program);
#undef CKPT_HOOK

} // namespace hook
} // namespace ckpt::trace

#endif
