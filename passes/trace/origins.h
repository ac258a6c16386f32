// What the runtime needs in order to name an object that nobody protected.
#ifndef CKPT_PASSES_TRACE_ORIGINS_H
#define CKPT_PASSES_TRACE_ORIGINS_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Instructions.h"

namespace ckpt::trace {

/// Knows which of a module's calls may lead to a save, or to an allocation. A
/// function in another module may do either.
class Origins {
public:
  explicit Origins(const llvm::Module &M);

  bool maySave(const llvm::Function &F) const { return Savers.contains(&F); }

  /// Whether \p Local, which is only loaded and stored, may change after one
  /// save and be read after another.
  bool isCarriedAcrossSave(const llvm::AllocaInst &Local) const;

  /// Returns the calls in \p F that may allocate, unless it is a library's.
  llvm::SmallVector<llvm::CallBase *> sitesIn(llvm::Function &F) const;

private:
  bool maySave(const llvm::Instruction &I) const;

  llvm::SmallPtrSet<const llvm::Function *, 16> Savers, Allocators;
};

/// Makes \p F tell the runtime which of \p Sites it is in. This must follow the
/// tracing of \p F, so that the calls which it adds are not traced.
void announceSites(llvm::Function &F, llvm::ArrayRef<llvm::CallBase *> Sites);

/// These return words such as "'v', a local of 'main' (job.c:11)".
std::string nameOf(llvm::AllocaInst &Local);
std::string nameOf(const llvm::GlobalVariable &GV);

} // namespace ckpt::trace

#endif
