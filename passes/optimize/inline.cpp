// ckpt-inline replaces calls to the runtime by their fast paths. A backup of a
// small constant size becomes:
//
//   if (cursor >= log.limit) cursor = make_room(cursor);   // once for a batch
//   cursor[0] = *address;
//   cursor[1] = address + (size << 56);
//   cursor += 2;
//
// In a loop that calls nothing but the runtime, the cursor stays in a register.
// A short region may not touch the log at all: see defer.cpp.
//
//   opt -load-pass-plugin libCkptPasses.so -passes=ckpt-inline

#include "optimize/defer.h"
#include "optimize/fast_paths.h"
#include "passes.h"
#include "support/llvm_compat.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"
#include "llvm/Transforms/Scalar/JumpThreading.h"
#include "llvm/Transforms/Scalar/Sink.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

#define DEBUG_TYPE "ckpt-inline"

using namespace llvm;

namespace ckpt {
namespace {

/// The bytes of log that \p I takes if it is a backup that can be inlined.
size_t inlineRecordSize(Instruction &I) {
  std::optional<Backup> B = Backup::match(I);
  int64_t Size = B && !B->isPartial() ? B->constantSize().value_or(0) : 0;
  return Size > 0 && size_t(Size) <= abi::MaxShortBackup
             ? abi::shortRecordSize(Size)
             : 0;
}

/// Each fast path adds blocks, and code generation takes more than linear time
/// in those. So a function with very many keeps calls, first outside its loops.
enum class Scope : uint8_t { Everywhere, InLoops, Nowhere };

Scope chooseScope(Function &F, const LoopInfo &LI) {
  constexpr unsigned MaxInLoops = 1500, MaxOutside = 150;
  unsigned InLoops = 0, Outside = 0;
  for (Instruction &I : instructions(F))
    if (rt::isRuntimeCall(I))
      ++(LI.getLoopFor(I.getParent()) ? InLoops : Outside);
  if (InLoops > MaxInLoops)
    return Scope::Nowhere;
  return Outside > MaxOutside ? Scope::InLoops : Scope::Everywhere;
}

class Inliner {
public:
  Inliner(Function &F, FunctionAnalysisManager &FAM, Scope Where)
      : F(F), Where(Where), DT(FAM.getResult<DominatorTreeAnalysis>(F)),
        LI(FAM.getResult<LoopAnalysis>(F)),
        ORE(FAM.getResult<OptimizationRemarkEmitterAnalysis>(F)) {}

  void run() {
    if (Where != Scope::Nowhere)
      for (Loop *L : to_vector(LI))
        keepCursorInRegister(*L);
    for (BasicBlock &BB : F)
      if (Where == Scope::Everywhere ||
          (Where == Scope::InLoops && LI.getLoopFor(&BB)))
        collect(BB);
      else
        keepCalls(BB);

    // Going backwards, each split of a block moves only what is left of it.
    for (const Batch &Next : reverse(Batches))
      lower(Next);
    for (CallInst *Call : reverse(OtherCalls))
      LogBuilder(Call).addFastPath(*Call);
    if (Cursor) {
      DT.recalculate(F);
      PromoteMemToReg({Cursor}, DT);
    }
  }

private:
  /// Backups that share one test for room.
  struct Batch {
    SmallVector<Backup, 4> Backups;
    bool UsesRegister;
  };

  void keepCursorInRegister(Loop &L) {
    if (none_of(L.blocks(),
                [](BasicBlock *BB) { return any_of(*BB, inlineRecordSize); }))
      return;

    // This may move some of the blocks to a new loop around it.
    simplifyLoop(&L, &DT, &LI, nullptr, nullptr, nullptr,
                 /*PreserveLCSSA=*/false);
    SmallVector<Instruction *> Calls;
    for (BasicBlock *BB : L.blocks())
      for (Instruction &I : *BB)
        if (!inlineRecordSize(I) && rt::mayUseLog(I))
          Calls.push_back(&I);
    if (F.hasOptNone() || !L.isLoopSimplifyForm() ||
        !all_of(Calls, [](Instruction *I) {
          return Backup::match(*I) || rt::isWindowCall(*I);
        })) {
      for (Loop *Inner : to_vector(L))
        keepCursorInRegister(*Inner);
      return;
    }

    insertRange(InRegister, L.blocks());
    fetchCursor(L.getLoopPreheader()->getTerminator());
    for (Instruction *Call : Calls) {
      publishCursor(Call);
      fetchCursor(Call->getNextNode());
    }
    SmallVector<BasicBlock *> Exits;
    L.getUniqueExitBlocks(Exits);
    for (BasicBlock *Exit : Exits)
      publishCursor(&*Exit->getFirstInsertionPt());
  }

  void fetchCursor(Instruction *Before) {
    if (!Cursor)
      Cursor = IRBuilder<>(&F.front().front())
                   .CreateAlloca(PointerType::getUnqual(F.getContext()));
    LogBuilder B(Before);
    B.CreateStore(B.loadCursor(), Cursor);
  }

  void publishCursor(Instruction *Before) {
    LogBuilder B(Before);
    B.storeCursor(B.CreateLoad(B.getPtrTy(), Cursor));
  }

  void collect(BasicBlock &BB) {
    size_t Room = 0;
    for (Instruction &I : BB) {
      std::optional<Backup> B = Backup::match(I);
      size_t Size = inlineRecordSize(I);
      if (B)
        report(*B, Size != 0);
      if (!B || Size == 0) {
        if (rt::mayUseLog(I))
          Room = 0;
        if (isa<CallInst>(I) && rt::isRuntimeCall(I))
          OtherCalls.push_back(cast<CallInst>(&I));
        continue;
      }
      if (Size > Room) {
        Batches.push_back({{}, InRegister.contains(&BB)});
        Room = abi::LogSlack;
      }
      Batches.back().Backups.push_back(*B);
      Room -= Size;
    }
  }

  void keepCalls(BasicBlock &BB) {
    for (Backup B : backupsIn(ArrayRef{&BB})) {
      reportMissed(B, "its function has too many");
      if (inlineRecordSize(*B.call())) {
        LogBuilder(B.call()).appendByCall(B);
        B.erase();
      }
    }
  }

  void report(Backup B, bool IsInlined) {
    if (IsInlined)
      ORE.emit([&] {
        return OptimizationRemark(DEBUG_TYPE, "Inlined", B.call())
               << "inlined a backup of "
               << ore::NV("Bytes", B.constantSize().value_or(0)) << " bytes";
      });
    else
      reportMissed(B, B.isPartial()      ? "it has a mask"
                      : B.constantSize() ? "it is too long"
                                         : "its size varies");
  }

  void reportMissed(Backup B, StringRef Reason) {
    ORE.emit([&] {
      return OptimizationRemarkMissed(DEBUG_TYPE, "NotInlined", B.call())
             << "backup not inlined: " << ore::NV("Reason", Reason);
    });
  }

  void lower(const Batch &Next) {
    LogBuilder B(Next.Backups.front().call());
    if (Next.UsesRegister)
      B.CreateStore(B.append(Next.Backups, B.CreateLoad(B.getPtrTy(), Cursor)),
                    Cursor);
    else
      B.storeCursor(B.append(Next.Backups, B.loadCursor()));
    for (Backup Done : Next.Backups)
      Done.erase();
  }

  Function &F;
  Scope Where;
  DominatorTree &DT;
  LoopInfo &LI;
  OptimizationRemarkEmitter &ORE;

  AllocaInst *Cursor = nullptr;
  SmallPtrSet<const BasicBlock *, 16> InRegister;
  std::vector<Batch> Batches;
  SmallVector<CallInst *> OtherCalls;
};

/// Folds the tests of flags that are known on each path.
void simplify(Function &F, FunctionAnalysisManager &FAM) {
  FAM.invalidate(F, PreservedAnalyses::none());
  FunctionPassManager Passes;
  Passes.addPass(InstSimplifyPass());
  Passes.addPass(JumpThreadingPass());
  Passes.addPass(ADCEPass());
  Passes.addPass(SinkingPass());
  Passes.run(F, FAM);
}

} // namespace

PreservedAnalyses InlineBackupsPass::run(Function &F,
                                         FunctionAnalysisManager &FAM) {
  if (!isInstrumented(F))
    return PreservedAnalyses::all();
  Scope Where = chooseScope(F, FAM.getResult<LoopAnalysis>(F));
  if (Where == Scope::Everywhere && deferRegions(F, FAM))
    simplify(F, FAM);
  Inliner(F, FAM, Where).run();
  // The log is now plain memory, which the other passes know nothing of.
  F.removeFnAttr(InstrumentedAttribute);
  return PreservedAnalyses::none();
}

} // namespace ckpt
