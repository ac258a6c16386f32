#include "passes.h"

void ckpt::registerUniformity(llvm::PassBuilder &) {}
void ckpt::countUniformValues(llvm::Module &) {}
