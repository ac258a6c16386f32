// The labels of one function's values. A vector or aggregate has one for each
// of its scalars, which are called its lanes.
#ifndef CKPT_PASSES_TRACE_LABELS_H
#define CKPT_PASSES_TRACE_LABELS_H

#include "trace/hooks.h"

namespace ckpt::trace {

/// Something for each lane.
using Lanes = llvm::SmallVector<llvm::Value *, 2>;

/// Where a lane lies in memory, in bits.
struct LanePlace {
  uint64_t Begin, End;
};

/// An operand's label, and the result's partial derivative by it.
struct Term {
  llvm::Value *Label, *Partial;
};

class Labels {
public:
  explicit Labels(llvm::Function &F);

  /// All that this class emits goes here.
  llvm::IRBuilder<> B;

  llvm::SmallVector<LanePlace, 2> placesOf(llvm::Type *T) const;
  size_t laneCount(llvm::Type *T) const { return placesOf(T).size(); }
  /// The scalars of \p V themselves.
  Lanes split(llvm::Value *V);

  llvm::Value *none() { return B.getInt32(0); }
  static bool isNone(llvm::Value *Label) {
    return llvm::isa<llvm::Constant>(Label);
  }
  /// False if \p V comes from constants and addresses alone.
  bool mayHaveLabel(const llvm::Value *V) const { return Active.contains(V); }

  Lanes of(llvm::Value *V);
  void set(llvm::Value *V, Lanes Labels) { Known[V] = std::move(Labels); }
  /// Sets each lane's label to LabelOf(lane).
  void setEach(llvm::Value *V,
               llvm::function_ref<llvm::Value *(size_t)> LabelOf);

  void addPhis(llvm::PHINode &Phi);
  void completePhis();

  llvm::Value *depend(llvm::Value *A, llvm::Value *C);
  llvm::Value *mix(llvm::ArrayRef<llvm::Value *> Labels);
  /// Of at most three terms.
  llvm::Value *linear(llvm::ArrayRef<Term> Terms);
  llvm::Value *number(double Value);
  llvm::Value *asDouble(llvm::Value *Scalar);
  /// Gives \p I the derivative that the runtime knows as \p Name.
  void setMath(llvm::Instruction &I, llvm::StringRef Name,
               llvm::ArrayRef<llvm::Value *> Operands);

  void keep(llvm::Value *V);

  /// Moves B to where the result of \p I is known.
  void moveAfter(llvm::Instruction &I);

private:
  void addPlaces(llvm::Type *T, uint64_t Begin,
                 llvm::SmallVectorImpl<LanePlace> &Places) const;

  const llvm::DataLayout &DL;
  llvm::DenseSet<const llvm::Value *> Active;
  llvm::DenseMap<llvm::Value *, Lanes> Known;
  llvm::SmallVector<llvm::PHINode *> Phis;
};

} // namespace ckpt::trace

#endif
