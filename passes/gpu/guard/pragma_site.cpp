// Before any optimisation, a launch has this shape:
//
//   configure:  %failed = call @__cudaPushCallConfiguration(...)
//               br (%failed != 0), %end, %arguments
//   arguments:  ...                  ; may be many blocks
//               call @stub(...)      ; or an invoke
//               br %end
//
// The pragma's launch is the first one after its marker. It may also be a call
// of cudaLaunchKernel or its like.

#include "gpu/guard/pragma_site.h"

#include "gpu/guard/kernel_table.h"

#include "llvm/ADT/BreadthFirstIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace ckpt {

/// The marker's operands are the mode, file, line, retries, tolerance and
/// sample, and then the items of the clauses.
constexpr unsigned FirstItemOperand = 6;

static bool calls(const Instruction &I, StringRef Name) {
  auto *Call = dyn_cast<CallBase>(&I);
  return Call && Call->getCalledOperand()->getName() == Name;
}

bool ClauseItem::isPointer() const {
  return calls(*Call, "__ckpt_redundant_pointer");
}

StringRef ClauseItem::name() const {
  StringRef Name;
  getConstantStringInfo(nameString(), Name);
  return Name;
}

static CallBase *findStartOfLaunch(CallInst &Marker) {
  for (BasicBlock *Block : breadth_first(Marker.getParent()))
    for (Instruction &I : *Block)
      if (Block != Marker.getParent() &&
          (calls(I, "__cudaPushCallConfiguration") ||
           (isa<CallBase>(I) && isLaunchByCall(cast<CallBase>(I)))))
        return cast<CallBase>(&I);
  return nullptr;
}

static CallBase *findLastCall(BasicBlock *Block) {
  for (; Block; Block = Block->getSinglePredecessor())
    for (Instruction &I : reverse(*Block))
      if (isa<CallBase>(I) && !isa<IntrinsicInst>(I))
        return cast<CallBase>(&I);
  return nullptr;
}

static CallBase *findStubCall(CallBase &Configuration) {
  if (!Configuration.hasOneUse() || !Configuration.user_back()->hasOneUse())
    return nullptr;
  auto *Branch = dyn_cast<BranchInst>(Configuration.user_back()->user_back());
  if (!Branch)
    return nullptr;
  for (BasicBlock *Last : predecessors(Branch->getSuccessor(0)))
    if (Last != Branch->getParent())
      return findLastCall(Last);
  return nullptr;
}

SmallVector<PragmaSite, 0> findPragmaSites(Module &M) {
  SmallVector<PragmaSite, 0> Sites;
  if (!M.getFunction("__ckpt_redundant"))
    return Sites;
  for (Function &F : M)
    for (BasicBlock &Block : F)
      for (Instruction &I : Block) {
        if (!calls(I, "__ckpt_redundant"))
          continue;
        PragmaSite &Site = Sites.emplace_back();
        Site.Marker = cast<CallInst>(&I);
        assert(Site.Marker->arg_size() >= FirstItemOperand &&
               "the marker is not that of <ckpt/redundant.h>");
        for (Value *V : drop_begin(Site.Marker->args(), FirstItemOperand)) {
          ClauseItem Item{cast<CallInst>(V)};
          (Item.isOut() ? Site.Outs : Site.Ins).push_back(Item);
        }
        CallBase *Start = findStartOfLaunch(*Site.Marker);
        if (!Start || !DominatorTree(F).dominates(Site.Marker, Start))
          continue;
        Site.Configuration = isLaunchByCall(*Start) ? nullptr : Start;
        Site.Launch = Site.Configuration ? findStubCall(*Start) : Start;
      }
  return Sites;
}

bool PragmaSite::allowsRedirection() const {
  return none_of(Outs, [](const ClauseItem &Item) {
    return isa<GlobalVariable>(getUnderlyingObject(Item.data()));
  });
}

void PragmaSite::eraseMarkers() {
  Marker->replaceAllUsesWith(Constant::getNullValue(Marker->getType()));
  Marker->eraseFromParent();
  for (ClauseItem Item : concat<ClauseItem>(Ins, Outs)) {
    assert(Item.Call->use_empty() && "only the marker may use an item");
    Item.Call->eraseFromParent();
  }
}

} // namespace ckpt
