// ckpt-rbe, redundant-backup elimination, removes a backup when:
//
//   dead            no rollback can follow it;
//   pre-definition  its object was made after the region began;
//   silent          its store writes the value that is already there;
//   covered         an earlier backup in the same region holds its bytes.

#include "regions/analysis/coverage.h"
#include "regions/analysis/open_regions.h"
#include "regions/optimize/placement.h"
#include "support/llvm_compat.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/CommandLine.h"

#define DEBUG_TYPE "ckpt-rbe"

using namespace llvm;

static cl::opt<unsigned>
    SearchLimit("ckpt-rbe-search-limit", cl::Hidden, cl::init(64),
                cl::desc("How far back to look for a backup or a value"));

namespace ckpt {
namespace {

class Eliminator {
public:
  Eliminator(Function &F, FunctionAnalysisManager &FAM)
      : F(F), Regions(FAM.getResult<OpenRegionsAnalysis>(F)),
        DT(FAM.getResult<DominatorTreeAnalysis>(F)),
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
    if (isSilent(B)) {
      stateExemption(*B.soleStore(), "is silent");
      return "silent";
    }
    return isCoveredElseRemember(B) ? "covered" : "";
  }

  /// A longjmp out of a region rolls it back.
  static bool mayJumpOut(const Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    return Call && !Call->isInlineAsm() && !rt::isRuntimeCall(I) &&
           rt::mayUseLog(I) && !Call->willReturn();
  }

  void findBackupsBeforeRollbacks() {
    // The caller of an instrumented clone may roll back, and longjmp takes
    // edges that the CFG does not show.
    SeesAllRollbacks = !isClone(F) && !F.callsFunctionThatReturnsTwice();
    if (!SeesAllRollbacks)
      return;
    SmallVector<Instruction *> Worklist;
    for (Instruction &I : instructions(F))
      if (rt::isRollback(I) || (Regions.depthAt(I) > 0 && mayJumpOut(I)))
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
          Regions.depthAt(*B.call()) != 0)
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

  static bool beginsLife(const CallInst &Call, const Value &Object) {
    if (Call.getIntrinsicID() == Intrinsic::lifetime_start)
      return lifetimeObject(Call) == &Object;
    return rt::Allocated.isCalledBy(Call) && Call.getArgOperand(0) == &Object;
  }

  /// Whether the store of \p B writes the value that is already in memory.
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

  bool covers(const ByteRange &Earlier, const ByteRange &Bytes) {
    return Earlier.contains(Bytes) ||
           (Earlier.Offset == Bytes.Offset &&
            SE.isKnownPredicate(ICmpInst::ICMP_ULE, Bytes.Size, Earlier.Size));
  }

  bool isCoveredElseRemember(Backup B) {
    ByteRange Bytes = ByteRange::of(B, SE);
    auto &Candidates = Kept[Bytes.Base];
    Obstacle Why;
    for (auto [Earlier, Saved] :
         reverse(ArrayRef(Candidates).take_back(SearchLimit))) {
      if (!covers(Saved, Bytes) || !DT.dominates(Earlier.call(), B.call()))
        continue;
      if (Regions.shareLog(*Earlier.call(), *B.call(), DT)) {
        Earlier.setHasSoleStore(false);
        return true;
      }
      Why = {Earlier.call(), "saves the same bytes for another region"};
    }
    if (Why)
      ORE.emit([&] {
        return OptimizationRemarkMissed(DEBUG_TYPE, "OtherRegion", B.call())
               << "kept a backup: " << ore::NV("Reason", Why.str());
      });
    if (!B.isPartial())
      Candidates.emplace_back(B, Bytes);
    return false;
  }

  Function &F;
  const OpenRegions &Regions;
  DominatorTree &DT;
  ScalarEvolution &SE;
  AAResults &AA;
  OptimizationRemarkEmitter &ORE;

  bool SeesAllRollbacks = false;
  DenseSet<const Instruction *> BeforeRollback;
  /// The backups that stay, by the base of their address.
  DenseMap<const SCEV *, SmallVector<std::pair<Backup, ByteRange>, 2>> Kept;
};

} // namespace

PreservedAnalyses eliminateBackups(Function &F, FunctionAnalysisManager &FAM) {
  if (!isInstrumented(F))
    return PreservedAnalyses::all();
  SmallVector<Backup> Backups = backupsIn(depth_first(&F));
  if (Backups.empty() || !Eliminator(F, FAM).run(Backups))
    return PreservedAnalyses::all();
  return PreservedAnalyses::allInSet<CFGAnalyses>();
}

} // namespace ckpt
