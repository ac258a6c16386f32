#include "passes.h"

void ckpt::registerTracing(llvm::PassBuilder &) {}
