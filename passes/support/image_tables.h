// Adds entries to the tables that the linker gathers for each executable or
// shared library, and the constructor that registers them. See abi::Image.
#ifndef CKPT_PASSES_SUPPORT_IMAGE_TABLES_H
#define CKPT_PASSES_SUPPORT_IMAGE_TABLES_H

#include "llvm/IR/Module.h"

namespace ckpt {

class ImageTables {
public:
  explicit ImageTables(llvm::Module &M) : M(M) {}

  void addTwin(llvm::GlobalValue &Function, llvm::Function &Twin);
  void addKeeper(llvm::Function &Keeper);

  void emit();

private:
  llvm::GlobalVariable *addEntry(llvm::Constant *Value, const char *Section);

  llvm::Module &M;
  /// Entries that the linker must keep, and ones that it may drop.
  llvm::SmallVector<llvm::GlobalValue *> Retained, Associated;
};

/// Has a shared library refuse to load beside a runtime that is too old for it.
void requireRuntimeVersion(llvm::Module &M);

} // namespace ckpt

#endif
