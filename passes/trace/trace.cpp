// ckpt-trace gives each scalar a second value, its label, which names its node
// on the runtime's tape. The runtime keeps the labels of memory.
//
//   %x = load double, ptr %p    %lx = __ckpt_trace_load(%p, 8)
//   %y = fmul double %x, %c     %ly = __ckpt_trace_linear(%lx, %c, %lc, %x)
//   store double %y, ptr %q     __ckpt_trace_store(%q, 8, %ly)
//   br i1 %b, ...               __ckpt_trace_keep(%lb)
//
// It runs before any optimisation. So it sees the reads and writes of the
// source and no others, and a mask holds for a build at any level.
//
//   opt -load-pass-plugin libCkptPasses.so -passes=ckpt-trace

#include "trace/trace.h"

#include "support/ir_marks.h"
#include "support/llvm_compat.h"
#include "support/runtime_function.h"
#include "trace/labels.h"
#include "trace/origins.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

static cl::opt<bool>
    Analyze("ckpt-analyze",
            cl::desc("Trace which protected elements a restart needs"));

namespace ckpt {
namespace trace {

static bool isTraceable(const Value &V) {
  auto *Pointer = dyn_cast<PointerType>(V.getType()->getScalarType());
  return !V.getType()->isScalableTy() &&
         (!Pointer || Pointer->getAddressSpace() == 0);
}

/// Whether the pass can trace \p F. If not, \p F counts as code that was not
/// analysed.
static bool isTraceable(const Function &F) {
  if (F.isDeclaration() || F.hasFnAttribute(Attribute::Naked) ||
      F.isPresplitCoroutine())
    return false;
  return all_of(instructions(F), [](const Instruction &I) {
    auto *Call = dyn_cast<CallInst>(&I);
    return !isa<CallBrInst>(I) && !(Call && Call->isMustTailCall()) &&
           isTraceable(I) && all_of(I.operand_values(), [](const Value *V) {
             return isTraceable(*V);
           });
  });
}

/// Drops available_externally bodies, except those that must be inlined. The
/// real definition may not be analysed, and then its copy should not be either.
static void dropInlineCopies(Module &M) {
  for (Function &F : M)
    if (F.hasAvailableExternallyLinkage() &&
        !F.hasFnAttribute(Attribute::AlwaysInline))
      F.deleteBody();
}

/// Gives each invoke a block of its own for what follows it.
static void splitNormalEdges(Function &F) {
  for (BasicBlock *BB : to_vector(make_pointer_range(F)))
    if (auto *Invoke = dyn_cast<InvokeInst>(BB->getTerminator()))
      SplitBlockPredecessors(Invoke->getNormalDest(), {BB}, ".returned");
}

static void traceFunction(Function &F, const FunctionSet &Traced,
                          const Origins &Calls) {
  EliminateUnreachableBlocks(F);
  LocalNames Names = promoteLocals(F, Calls);
  SmallVector<CallBase *> Sites = Calls.sitesIn(F);
  divertOverrides(F);
  splitNormalEdges(F);

  SmallVector<Instruction *> Original;
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F))
    append_range(Original, make_pointer_range(*BB));

  Labels L(F);
  Value *CallerIsAnalysed = traceEntry(F, L);
  for (Instruction *I : Original) {
    L.B.SetInsertPoint(I);
    if (auto *Call = dyn_cast<CallBase>(I))
      traceCall(*Call, Traced, L);
    else if (auto *Return = dyn_cast<ReturnInst>(I))
      traceReturn(*Return, CallerIsAnalysed, L);
    else
      traceValue(*I, L);
  }
  L.completePhis();
  announceSites(F, Sites);
  announceLocals(F, Names);

  F.removeFnAttr(Attribute::Memory);
  F.removeFnAttr(Attribute::Speculatable);
  if (!F.hasSection() && !F.hasAvailableExternallyLinkage())
    F.setSection(CodeSection);
}

} // namespace trace

bool tracesDataFlow() { return Analyze; }

PreservedAnalyses TracePass::run(Module &M, ModuleAnalysisManager &) {
  if (isGPU(targetOf(M)) || !claimModule(M, TracedFlag))
    return PreservedAnalyses::all();

  trace::dropInlineCopies(M);
  SmallPtrSet<const Function *, 32> Traced;
  for (Function &F : M)
    if (trace::isTraceable(F))
      Traced.insert(&F);

  const trace::Origins Calls(M);
  trace::announceModule(M, Traced);
  for (Function &F : M)
    if (Traced.contains(&F))
      trace::traceFunction(F, Traced, Calls);
  return PreservedAnalyses::none();
}

} // namespace ckpt
