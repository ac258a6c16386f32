#include "regions/options.h"

#include "support/ir_marks.h"

#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace {
enum Optimization { None, Inline, Hoist, Aggregate, RBE };
} // namespace

static cl::bits<Optimization> Chosen(
    "ckpt-passes", cl::CommaSeparated,
    cl::desc("The backup optimisations to run (default: all)"),
    cl::values(clEnumValN(None, "none", "No optimisation"),
               clEnumValN(Inline, "inline", "Inline the fast paths"),
               clEnumValN(Hoist, "hoist", "Move backups out of loops"),
               clEnumValN(Aggregate, "aggregate", "Merge adjacent backups"),
               clEnumValN(RBE, "rbe", "Remove redundant backups")));

static cl::opt<bool>
    DeferToLink("ckpt-defer-to-link",
                cl::desc("Leave instrumentation to link-time optimisation"));
static cl::opt<bool>
    WeakRuntime("ckpt-weak-runtime",
                cl::desc("Let a file with no region link without the runtime"));
static cl::opt<bool>
    ListUnknown("ckpt-list-unknown",
                cl::desc("Record the call graph, in which the drivers find the "
                         "unknown calls that regions can reach"));

namespace ckpt {

static constexpr std::pair<Optimization, bool Optimizations::*> Fields[] = {
    {Inline, &Optimizations::Inline},
    {Hoist, &Optimizations::Hoist},
    {Aggregate, &Optimizations::Aggregate},
    {RBE, &Optimizations::Eliminate}};

static std::string flagAgainst(Optimization Which) {
  return WithoutFlagPrefix + std::to_string(Which);
}

Optimizations Optimizations::onCommandLine() {
  Optimizations Result;
  for (auto [Which, Field] : Fields)
    Result.*Field = Chosen.getNumOccurrences() == 0 || Chosen.isSet(Which);
  return Result;
}

void Optimizations::recordIn(Module &M) const {
  for (auto [Which, Field] : Fields)
    if (!(this->*Field))
      claimModule(M, flagAgainst(Which));
}

Optimizations Optimizations::recordedIn(const Module &M) {
  Optimizations Result = onCommandLine();
  for (auto [Which, Field] : Fields)
    Result.*Field &= !M.getModuleFlag(flagAgainst(Which));
  return Result;
}

bool defersToLink() { return DeferToLink; }
bool weakensRuntime() { return WeakRuntime; }
bool listsUnknownCalls() { return ListUnknown; }

} // namespace ckpt
