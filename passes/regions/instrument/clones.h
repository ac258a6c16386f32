// An instrumented clone is the copy of a function that regions call, and that
// backs up what it writes. The original stays as it is, so code outside regions
// pays nothing.
#ifndef CKPT_PASSES_REGIONS_INSTRUMENT_CLONES_H
#define CKPT_PASSES_REGIONS_INSTRUMENT_CLONES_H

#include "regions/effects/table.h"
#include "regions/instrument/argument_writes.h"
#include "regions/instrument/library.h"

#include "llvm/ADT/MapVector.h"

namespace ckpt {

class Clones {
public:
  Clones(llvm::Module &M, const EffectsTable &Table) : M(M), Table(Table) {}

  /// Copies \p F now, because it is about to change. The copy is used only if
  /// its clone is asked for.
  void reserve(llvm::Function &F);

  /// Returns what a region calls in place of \p Callee: a clone, or \p Callee
  /// itself if it needs none. Returns null if only the linked program can tell.
  llvm::Function *forCall(llvm::Function &Callee);

  /// Makes clones of all functions that can be reached from other modules or
  /// through pointers, and lists them for the runtime.
  void publish(ArgumentWrites &Writes);

  /// Removes and returns a clone that has yet to be instrumented, if any has.
  std::optional<ClonePair> takeNew();

  /// Deletes the unused copies and emits the library tables. Every clone must
  /// have been instrumented by now.
  void finish();

private:
  llvm::Function *cloneOf(llvm::Function &F);
  llvm::Function *copy(llvm::Function &F);
  llvm::Function *wrap(llvm::Function &F);
  llvm::Function *wrapAsUnknown(llvm::Function &F);

  llvm::Module &M;
  const EffectsTable &Table;
  llvm::MapVector<llvm::Function *, llvm::Function *> Reserved;
  llvm::DenseMap<llvm::Function *, llvm::Function *> Made;
  llvm::SmallVector<ClonePair> New, OfLibrary;
};

/// Removes the attributes of a function or a call, such as its memory effects,
/// that no longer hold once the function has backups.
llvm::AttributeList withoutStaleAttributes(llvm::LLVMContext &Context,
                                           llvm::AttributeList Attributes,
                                           unsigned ArgumentCount);

} // namespace ckpt

#endif
