#include "inject/inject.h"
#include "passes.h"

#include "llvm/Support/CommandLine.h"

using namespace llvm;

static cl::opt<std::string> SupportPath(
    "ckpt-inject", cl::value_desc("bitcode"),
    cl::desc("Build for fault injection, with this library of device code"));

bool ckpt::injectsFaults() { return !SupportPath.empty(); }

void ckpt::registerFaultInjection(PassBuilder &) {}
