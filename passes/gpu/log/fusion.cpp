// This follows DAGCombiner, so that a kernel rounds as it does with no clone.
// That visits a block's last sum first, fuses a product however many uses it
// has, and of two products takes the one with fewer.

#include "gpu/log/fusion.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ckpt {

/// Returns the product that an operand of \p Sum is or negates, if the two can
/// be fused.
static Instruction *productIn(Instruction &Sum, unsigned Operand) {
  Value *Term = Sum.getOperand(Operand);
  match(Term, m_FNeg(m_Value(Term)));
  auto *Product = dyn_cast<Instruction>(Term);
  return Product && Product->getOpcode() == Instruction::FMul &&
                 Product->hasAllowContract() &&
                 Product->getParent() == Sum.getParent()
             ? Product
             : nullptr;
}

static void fuse(Instruction &Sum) {
  Instruction *Products[] = {productIn(Sum, 0), productIn(Sum, 1)};
  unsigned Chosen =
      !Products[0] ||
      (Products[1] && Products[1]->getNumUses() < Products[0]->getNumUses());
  Instruction *Product = Products[Chosen];
  if (!Product)
    return;
  IRBuilder<> B(&Sum);
  B.setFastMathFlags(Sum.getFastMathFlags());
  auto NegatedIf = [&](bool Negates, Value *V) {
    return Negates ? B.CreateFNeg(V) : V;
  };
  bool Subtracts = Sum.getOpcode() == Instruction::FSub;
  bool IsNegated = Sum.getOperand(Chosen) != Product;
  Value *Factor = NegatedIf(IsNegated != (Subtracts && Chosen == 1),
                            Product->getOperand(0));
  Value *Addend =
      NegatedIf(Subtracts && Chosen == 0, Sum.getOperand(1 - Chosen));
  Sum.replaceAllUsesWith(B.CreateFMA(Factor, Product->getOperand(1), Addend));
  RecursivelyDeleteTriviallyDeadInstructions(&Sum);
}

void fuseProducts(Function &Kernel) {
  SmallVector<Instruction *> Sums;
  for (Instruction &I : instructions(Kernel))
    if (is_contained({Instruction::FAdd, Instruction::FSub}, I.getOpcode()) &&
        I.hasAllowContract())
      Sums.push_back(&I);
  for (Instruction *Sum : reverse(Sums))
    fuse(*Sum);
}

} // namespace ckpt
