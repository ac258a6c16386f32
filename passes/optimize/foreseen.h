// A note, before a loop, that the code which follows is sure to access a range:
//
//   call void @__ckpt_foreseen(ptr %array, i64 offset, ptr %start, i64 %size)
//
// It is made before vectorisation, which leaves loops too tangled to show this.
// ckpt-hoist turns it into a backup, or drops it.
#ifndef CKPT_PASSES_OPTIMIZE_FORESEEN_H
#define CKPT_PASSES_OPTIMIZE_FORESEEN_H

#include "optimize/addresses.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PassManager.h"

namespace ckpt {

/// A guess at the array that an address is in. Nothing but speed depends on it.
struct ArrayGuess {
  llvm::Value *Pointer;
  const llvm::SCEV *Base;
  /// The constant part of the address, which tells a struct's arrays apart.
  int64_t Offset;

  /// The array's pointer must be known at \p At.
  static std::optional<ArrayGuess> of(llvm::Value *Element,
                                      const llvm::Instruction &At,
                                      const llvm::DominatorTree &DT,
                                      llvm::ScalarEvolution &SE);
  bool matches(const ArrayGuess &Other) const;
};

class Foreseen {
public:
  static std::optional<Foreseen> match(llvm::Instruction &I);
  static bool isOne(const llvm::Instruction &I);
  static void create(llvm::IRBuilderBase &B, const ArrayGuess &Array,
                     llvm::Value *Start, llvm::Value *Size);

  llvm::CallInst *call() const { return Call; }
  ArrayGuess array(llvm::ScalarEvolution &SE) const;
  llvm::Value *start() const { return Call->getArgOperand(2); }
  llvm::Value *size() const { return Call->getArgOperand(3); }

  /// Takes with it what was computed only for it.
  void erase() const;

private:
  explicit Foreseen(llvm::CallInst &Call) : Call(&Call) {}

  llvm::CallInst *Call;
};

/// Makes the notes for those loops of \p F that have a preheader. The analyses
/// of dominators, loops and scalars stay valid.
void foresee(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// On a function that has had its notes made.
constexpr const char *ForeseenAttribute = "ckpt-foreseen";

} // namespace ckpt

#endif
