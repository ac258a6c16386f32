// ckpt-rbe, redundant-backup elimination, removes a backup when:
//
//   dead            no rollback can follow it;
//   pre-definition  its object was made after the region began;
//   silent          its store writes the value that is already there;
//   covered         an earlier backup in the same region holds its bytes.
//
//   opt -load-pass-plugin libCkptPasses.so -passes=ckpt-rbe

#include "optimize/addresses.h"
#include "passes.h"
#include "support/backup.h"
#include "support/llvm_compat.h"
#include "support/open_regions.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

#define DEBUG_TYPE "ckpt-rbe"

using namespace llvm;

namespace ckpt {
namespace {

/// How far each backup looks back. It keeps the pass linear.
constexpr unsigned SearchLimit = 64;

class Eliminator {
public:
  Eliminator(Function &F, FunctionAnalysisManager &FAM)
      : F(F), Regions(F), DT(FAM.getResult<DominatorTreeAnalysis>(F)),
        SE(FAM.getResult<ScalarEvolutionAnalysis>(F)),
        AA(FAM.getResult<AAManager>(F)),
        ORE(FAM.getResult<OptimizationRemarkEmitterAnalysis>(F)) {}

  bool run(ArrayRef<Backup> InDominanceOrder) {
    findBackupsBeforeRollbacks();
    SmallVector<Backup> Removed;
    for (Backup B : InDominanceOrder)
      if (StringRef Why = whyRedundant(B); !Why.empty()) {
        ORE.emit([&] {
          return OptimizationRemark(DEBUG_TYPE, "Removed", B.call())
                 << "removed a " << ore::NV("Kind", Why) << " backup";
        });
        Removed.push_back(B);
      }
    for (Backup B : Removed)
      B.erase();
    return !Removed.empty();
  }

private:
  StringRef whyRedundant(Backup B) {
    if (SeesAllRollbacks && !BeforeRollback.contains(B.call()))
      return "dead";
    if (isOfNewObject(B))
      return "pre-definition";
    if (isSilent(B))
      return "silent";
    return isCoveredElseRemember(B) ? "covered" : "";
  }

  void findBackupsBeforeRollbacks() {
    // A twin's caller may roll back, and longjmp takes edges that no CFG shows.
    SeesAllRollbacks = !isTwin(F) && !F.callsFunctionThatReturnsTwice();
    if (!SeesAllRollbacks)
      return;
    SmallVector<Instruction *> Worklist;
    for (Instruction &I : instructions(F))
      if (rt::isRollback(I))
        Worklist.push_back(&I);
    while (!Worklist.empty()) {
      Instruction *I = Worklist.pop_back_val();
      if (rt::Begin.isCalledBy(*I) || !BeforeRollback.insert(I).second)
        continue;
      if (Instruction *Previous = I->getPrevNode())
        Worklist.push_back(Previous);
      else
        for (BasicBlock *BB : predecessors(I->getParent()))
          Worklist.push_back(BB->getTerminator());
    }
  }

  bool isOfNewObject(Backup B) const {
    SmallVector<const Value *, 4> Objects;
    getUnderlyingObjects(B.address(), Objects);
    return all_of(Objects, [&](const Value *Object) {
      // Through a phi, it may be the object of an earlier region.
      if (!isa<AllocaInst>(Object) &&
          Object != getUnderlyingObject(B.address()) &&
          !isCallersRegion(*B.call()))
        return false;
      return isa<AllocaInst, CallBase>(Object) &&
             any_of(Object->users(), [&](const User *U) {
               auto *Birth = dyn_cast<CallInst>(U);
               return Birth && beginsLife(*Birth, *Object) &&
                      DT.dominates(Birth, B.call()) &&
                      Regions.shareLog(*Birth, *B.call(), DT);
             });
    });
  }

  bool isCallersRegion(const Instruction &I) const {
    return Regions.depthAt(I) == 0;
  }

  static bool beginsLife(const CallInst &Call, const Value &Object) {
    if (Call.getIntrinsicID() == Intrinsic::lifetime_start)
      return lifetimeObject(Call) == &Object;
    return rt::Allocated.isCalledBy(Call) && Call.getArgOperand(0) == &Object;
  }

  /// LLVM's own search for an available value would stop at the first backup.
  bool isSilent(Backup B) {
    StoreInst *Store = B.soleStore();
    if (!Store || !Store->isSimple())
      return false;
    // A store of another type may have reused the bytes meanwhile.
    MemoryLocation Location = MemoryLocation::get(Store).getWithoutAATags();
    Instruction *I = B.call();
    for (unsigned Steps = 0; Steps < SearchLimit; ++Steps) {
      BasicBlock *Before = I->getParent()->getUniquePredecessor();
      I = I->getPrevNode() ? I->getPrevNode()
          : Before         ? Before->getTerminator()
                           : nullptr;
      if (!I)
        return false;
      if (getLoadStorePointerOperand(I) == B.address() && !I->isVolatile() &&
          !I->isAtomic() &&
          Store->getValueOperand() == (isa<LoadInst>(I) ? I : I->getOperand(0)))
        return true;
      if (I->mayWriteToMemory() && !Backup::match(*I) && !rt::isBegin(*I) &&
          isModSet(AA.getModRefInfo(I, Location)))
        return false;
    }
    return false;
  }

  bool covers(Backup Earlier, int64_t EarlierOffset, Backup B, int64_t Offset) {
    if (Offset < EarlierOffset)
      return false;
    std::optional<int64_t> Has = Earlier.constantSize(),
                           Needs = B.constantSize();
    if (Has && Needs)
      return Offset + *Needs <= EarlierOffset + *Has;
    return Offset == EarlierOffset &&
           SE.isKnownPredicate(ICmpInst::ICMP_ULE, SE.getSCEV(B.size()),
                               SE.getSCEV(Earlier.size()));
  }

  bool isCoveredElseRemember(Backup B) {
    Address At = Address::of(B.address(), SE);
    auto &Candidates = Kept[At.Base];
    bool IsInOtherRegion = false;
    for (auto [Earlier, Offset] :
         reverse(ArrayRef(Candidates).take_back(SearchLimit))) {
      if (!covers(Earlier, Offset, B, At.Offset) ||
          !DT.dominates(Earlier.call(), B.call()))
        continue;
      if (Regions.shareLog(*Earlier.call(), *B.call(), DT)) {
        Earlier.setHasSoleStore(false);
        return true;
      }
      IsInOtherRegion = true;
    }
    if (IsInOtherRegion)
      ORE.emit([&] {
        return OptimizationRemarkMissed(DEBUG_TYPE, "OtherRegion", B.call())
               << "kept a backup: the earlier one of the same bytes belongs to "
                  "another region";
      });
    if (!B.isPartial())
      Candidates.emplace_back(B, At.Offset);
    return false;
  }

  Function &F;
  OpenRegions Regions;
  DominatorTree &DT;
  ScalarEvolution &SE;
  AAResults &AA;
  OptimizationRemarkEmitter &ORE;

  bool SeesAllRollbacks = false;
  DenseSet<const Instruction *> BeforeRollback;
  /// By base, with their offsets.
  DenseMap<const SCEV *, SmallVector<std::pair<Backup, int64_t>, 2>> Kept;
};

} // namespace

PreservedAnalyses RBEPass::run(Function &F, FunctionAnalysisManager &FAM) {
  if (!isInstrumented(F))
    return PreservedAnalyses::all();
  SmallVector<Backup> Backups = backupsIn(depth_first(&F));
  if (Backups.empty() || !Eliminator(F, FAM).run(Backups))
    return PreservedAnalyses::all();
  return PreservedAnalyses::allInSet<CFGAnalyses>();
}

} // namespace ckpt
