#include "passes.h"

void ckpt::registerFaultInjection(llvm::PassBuilder &) {}
