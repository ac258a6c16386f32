// The effects of library functions: the built-in tables, and the user's.
#ifndef CKPT_PASSES_EFFECTS_TABLE_H
#define CKPT_PASSES_EFFECTS_TABLE_H

#include "effects/effect.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <deque>

namespace ckpt {

class EffectsTable {
public:
  /// The first call reads the tables, and reports their errors to \p Context.
  static const EffectsTable &get(llvm::LLVMContext &Context);

  /// Null unless a table describes \p F. A function that the module defines is
  /// followed and not looked up, unless it is an allocator.
  const Effects *find(const llvm::Function &F) const;

  /// Whether a table describes some function by the name of \p F.
  bool hasNameOf(const llvm::Function &F) const {
    return !F.hasLocalLinkage() && lookup(F.getName());
  }

  /// An allocator's description holds for the program's own too.
  static bool isAllocator(llvm::StringRef Name, const Effects &Described);

private:
  explicit EffectsTable(llvm::LLVMContext &Context);
  void add(llvm::MemoryBufferRef Text, llvm::LLVMContext &Context);
  const Effects *lookup(llvm::StringRef Name) const;

  std::deque<Effects> Storage;
  llvm::StringMap<const Effects *> ByName;
  std::vector<std::pair<std::string, const Effects *>> ByPrefix;
};

} // namespace ckpt

#endif
