// The passes for regions, in the order in which they run. See ../pipeline.cpp.
#ifndef CKPT_PASSES_REGIONS_PASSES_H
#define CKPT_PASSES_REGIONS_PASSES_H

#include "support/required_pass.h"

namespace ckpt {

/// Prepares a module from which libstdc++'s instrumented clones are built. See
/// instrument/library.h.
struct PrepareLibraryPass : RequiredPass<PrepareLibraryPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// Removes `pure` and `const` from functions that write. See
/// prepare/purity.cpp.
struct CheckPurityPass : RequiredPass<CheckPurityPass> {
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &MAM);
};

/// Under -ckpt-retain-used, keeps what is marked `used` from --gc-sections.
struct RetainUsedPass : RequiredPass<RetainUsedPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// Under -ckpt-regions-where-used, keeps a file that has no region from getting
/// instrumented clones, and so from needing the runtime of regions.
struct SkipRegionsPass : RequiredPass<SkipRegionsPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// Tags the atomic operations on the counts of std::shared_ptr.
struct TagSharedCountsPass : RequiredPass<TagSharedCountsPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// Checks the shape of each region, and makes it safe to optimise.
struct PreparePass : RequiredPass<PreparePass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// Fixes how each function rounds, so that its inlined copies agree. See
/// instrument/arithmetic.cpp.
struct PinBeforeInliningPass : RequiredPass<PinBeforeInliningPass> {
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &MAM);
};

/// Adds range notes for ckpt-hoist, just before vectorisation.
struct NoteRangesPass : llvm::PassInfoMixin<NoteRangesPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &FAM);
};

/// Records the module's call graph, for --ckpt-list-unknown.
struct ListCallsPass : RequiredPass<ListCallsPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// Stops believing that a function whose body is elsewhere writes nothing.
struct DistrustPurityPass : RequiredPass<DistrustPurityPass> {
  explicit DistrustPurityPass(bool IsBeforeLink) : IsBeforeLink(IsBeforeLink) {}
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  bool IsBeforeLink;
};

/// Ends the compilation of a module whose instrumentation waits for the link.
struct DeferToLinkPass : RequiredPass<DeferToLinkPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// Makes such a module safe to optimise once the link has resolved its symbols.
struct ResumeAtLinkPass : RequiredPass<ResumeAtLinkPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// Marks a function so that none of its loads counts as a read of the source.
/// It is for pipelines in which ckpt cannot run a pass just before the
/// vectoriser.
struct DistrustLoadsPass : RequiredPass<DistrustLoadsPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &);
};

/// Notes ranges in the loops that have not met the vectoriser before the link.
struct NoteRangesAtLinkPass : llvm::PassInfoMixin<NoteRangesAtLinkPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &FAM);
};

/// Fixes how each function rounds, so that it agrees with its clone.
struct PinBeforeCloningPass : RequiredPass<PinBeforeCloningPass> {
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &MAM);
};

/// Puts a backup before each write that a region can make.
struct InstrumentPass : RequiredPass<InstrumentPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

/// Has callers take the backups of small functions, and call the originals.
struct SummarizeCallsPass : RequiredPass<SummarizeCallsPass> {
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &MAM);
};

enum class Placement { Eliminate, Hoist, Aggregate };

/// Removes, moves or merges backups, as the given step says.
struct PlaceBackupsPass : RequiredPass<PlaceBackupsPass> {
  explicit PlaceBackupsPass(Placement Step) : Step(Step) {}
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &FAM);
  Placement Step;
};

/// Lays out globals so that their backups are adjacent.
struct LayOutGlobalsPass : RequiredPass<LayOutGlobalsPass> {
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &MAM);
};

/// Replaces calls to the runtime by their fast paths.
struct InlineBackupsPass : RequiredPass<InlineBackupsPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &FAM);
};

/// The step of ckpt-inline that gives backups a version for long regions.
struct FirstWriteTestsPass : RequiredPass<FirstWriteTestsPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &FAM);
};

/// The step of ckpt-inline that opens a short region only if it needs the log.
struct OpenLazilyPass : RequiredPass<OpenLazilyPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &FAM);
};

/// Removes the notes that the link has inlined into functions with no backups.
struct DropRangeNotesPass : RequiredPass<DropRangeNotesPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &);
};

struct OpenRegionsPrinterPass : RequiredPass<OpenRegionsPrinterPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &FAM);
};

struct MustAccessPrinterPass : RequiredPass<MustAccessPrinterPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &FAM);
};

} // namespace ckpt

#endif
