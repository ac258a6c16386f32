// The pass behind --ckpt-analyze, and its parts.
#ifndef CKPT_PASSES_TRACE_TRACE_H
#define CKPT_PASSES_TRACE_TRACE_H

#include "support/required_pass.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Instructions.h"

namespace ckpt {

/// Whether this is a build with --ckpt-analyze.
bool tracesDataFlow();

/// Gives each value a label, and has the runtime record how labels flow.
struct TracePass : RequiredPass<TracePass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

namespace trace {

class Labels;
class Origins;
using FunctionSet = llvm::SmallPtrSetImpl<const llvm::Function *>;

/// Adds a constructor that tells the runtime of the module's code and globals.
void announceModule(llvm::Module &M, const FunctionSet &Traced);

/// Makes each described call in \p F ask first whether the program overrides
/// the callee, and if so call the override through a pointer.
void divertOverrides(llvm::Function &F);
/// Emits calls at \p B that tell the runtime which functions may be overridden.
void announceDescribed(llvm::IRBuilderBase &B, const FunctionSet &Traced);
/// Returns the function that \p Call names, even if it has been diverted.
const llvm::Value *namedCallee(const llvm::CallBase &Call);

/// What the user calls each local that may be alive at a save.
using LocalNames = llvm::DenseMap<const llvm::AllocaInst *, std::string>;

/// Promotes to SSA values the locals that need no address. Those that carry a
/// value across a save stay in memory, where the runtime can watch them.
LocalNames promoteLocals(llvm::Function &F, const Origins &Calls);
/// Tells the runtime when each remaining local begins and ends. This must run
/// last, so that the calls which it adds are not traced.
void announceLocals(llvm::Function &F, const LocalNames &Names);

/// Traces anything but a call or a return.
void traceValue(llvm::Instruction &I, Labels &L);

/// Takes the labels of the arguments of \p F. Returns the value that says
/// whether the caller is analysed.
llvm::Value *traceEntry(llvm::Function &F, Labels &L);
void traceReturn(llvm::ReturnInst &Return, llvm::Value *CallerIsAnalysed,
                 Labels &L);
void traceCall(llvm::CallBase &Call, const FunctionSet &Traced, Labels &L);

} // namespace trace
} // namespace ckpt

#endif
