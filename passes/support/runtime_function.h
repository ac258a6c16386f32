// Declares, calls and recognises the functions of a runtime. Their IR types are
// worked out from their C++ types, so the two sides cannot drift apart.
#ifndef CKPT_PASSES_SUPPORT_RUNTIME_FUNCTION_H
#define CKPT_PASSES_SUPPORT_RUNTIME_FUNCTION_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace ckpt {

/// Whether \p Name is of the kind that ckpt's runtimes define.
inline bool isRuntimeName(llvm::StringRef Name) {
  return Name.starts_with("__ckpt_") || Name.starts_with("ckpt_") ||
         Name == "bkp_memory";
}

/// The name of the function that \p V calls directly, or an empty name.
inline llvm::StringRef calleeName(const llvm::Value &V) {
  if (auto *Call = llvm::dyn_cast<llvm::CallBase>(&V))
    if (auto *Callee =
            llvm::dyn_cast<llvm::GlobalValue>(Call->getCalledOperand()))
      return Callee->getName();
  return {};
}

/// Converts between integers of any width and pointers.
llvm::Value *coerce(llvm::IRBuilderBase &B, llvm::Value *V, llvm::Type *To);

class RuntimeFunction {
public:
  template <class Result, class... Parameters>
  constexpr RuntimeFunction(llvm::StringLiteral Name, Result (*)(Parameters...))
      : Name(Name), GetType([](llvm::LLVMContext &C) {
          return llvm::FunctionType::get(typeOf<Result>(C),
                                         {typeOf<Parameters>(C)...}, false);
        }) {}

  llvm::FunctionCallee declare(llvm::Module &M) const;

  /// Coerces each argument to its parameter's type.
  llvm::CallInst *call(llvm::IRBuilderBase &B,
                       llvm::ArrayRef<llvm::Value *> Arguments = {}) const;

  bool isCalledBy(const llvm::Value &V) const { return calleeName(V) == Name; }

private:
  template <class T> static llvm::Type *typeOf(llvm::LLVMContext &C) {
    if constexpr (std::is_void_v<T>)
      return llvm::Type::getVoidTy(C);
    else if constexpr (std::is_pointer_v<T>)
      return llvm::PointerType::getUnqual(C);
    else
      return llvm::Type::getIntNTy(C, 8 * sizeof(T));
  }

  llvm::StringLiteral Name;
  llvm::FunctionType *(*GetType)(llvm::LLVMContext &);
};

/// Creates an internal function with no arguments or result, whose body \p Fill
/// emits.
llvm::Function *
emitProcedure(llvm::Module &M, const llvm::Twine &Name,
              llvm::function_ref<void(llvm::IRBuilderBase &)> Fill);

/// Gives \p Definition the symbol \p Name, and the uses of whatever had it. In
/// a linked module, that may be another file's reference or weak definition.
void nameDefinition(llvm::GlobalValue &Definition, const llvm::Twine &Name);

} // namespace ckpt

#endif
