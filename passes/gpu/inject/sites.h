// Makes the instrumented clones of device functions, in which a fault can be
// injected.
#ifndef CKPT_PASSES_GPU_INJECT_SITES_H
#define CKPT_PASSES_GPU_INJECT_SITES_H

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"

namespace ckpt {

class SiteInstrumenter {
public:
  explicit SiteInstrumenter(llvm::Module &Device);

  /// Returns the clone of \p F that counts each result in the inject::Thread
  /// that is its last argument. The functions that it calls are such clones
  /// too.
  llvm::Function *instrumented(llvm::Function &F);

private:
  void redirectCalls(llvm::Function &F);
  void instrument(llvm::Instruction &I, llvm::Value *Slot);
  llvm::Constant *describe(const llvm::Instruction &I);
  llvm::Constant *text(llvm::StringRef Text);

  llvm::Module &M;
  llvm::SmallVector<llvm::Function *> AddressTaken;
  llvm::DenseMap<llvm::Function *, llvm::Function *> Versions;
  llvm::StringMap<llvm::Constant *> Texts;
  uint32_t SiteCount = 0;
};

} // namespace ckpt

#endif
