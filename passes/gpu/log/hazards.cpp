// With no data race, a load sees a store of its own launch in only two ways:
// its thread made the store earlier, or the two threads have met in between. So
// a store and a load are a hazard if a path leads from the one to the other,
// unless no meeting is on it and they are different elements of one array. The
// runtime then sees whether their memory overlaps.

#include "gpu/log/hazards.h"

#include "support/runtime_function.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using ckpt::gpu::abi::Hazard;
using ckpt::gpu::abi::Source;

namespace ckpt {
namespace {

/// The bytes from `Begin` to `End` of `Array[Index]`.
struct Subscript {
  const Value *Array;
  uint64_t Scale;
  /// This is the index before any extension, and the opcode of that.
  const SCEV *Index;
  unsigned Extension;
  uint64_t Begin, End;
};

class HazardFinder {
public:
  HazardFinder(Function &Kernel, const PointerOrigins &Pointers,
               const LogSurvey &Survey, std::vector<Hazard> &Hazards,
               std::vector<Hazard> &Races)
      : Kernel(Kernel), Pointers(Pointers), Survey(Survey), Hazards(Hazards),
        Races(Races), Library(Kernel.getParent()->getTargetTriple()),
        TLI(Library), Assumptions(Kernel), Dominators(Kernel),
        Loops(Dominators), SE(Kernel, TLI, Assumptions, Dominators, Loops) {}

  void run() {
    for (const Function *F : Pointers.functions())
      for (const Instruction &I : instructions(F)) {
        if (auto *Load = dyn_cast<LoadInst>(&I))
          visit(I, Load->getPointerOperand());
        else if (auto *Copy = dyn_cast<MemTransferInst>(&I))
          visit(I, Copy->getRawSource());
        else if (auto *Call = dyn_cast<CallBase>(&I))
          for (const Use &Actual : Call->args())
            if (Call->isByValArgument(Call->getArgOperandNo(&Actual)))
              visit(I, Actual);
      }
  }

private:
  SmallVector<Source> sourcesOf(const Value *Pointer) const {
    SmallVector<Source> Sources;
    for (const Origin &O : Pointers.of(Pointer))
      if (O.Kind == Origin::Slot)
        Sources.push_back(
            {cast<Argument>(O.Base)->getArgNo(), uint32_t(O.Offset)});
      else if (O.Kind == Origin::Variable)
        Sources.push_back({Source::Variables, 0});
      else if (O.Kind != Origin::Private && O.Kind != Origin::Constant)
        Sources.push_back({Source::Unknown, 0});
    return Sources;
  }

  bool areDifferentVariables(const Value *A, const Value *B) const {
    Origins Left = Pointers.of(A), Right = Pointers.of(B);
    return Left.size() == 1 && Right.size() == 1 &&
           Left[0].Kind == Origin::Variable &&
           Right[0].Kind == Origin::Variable && Left != Right;
  }

  void visit(const Instruction &Read, const Value *Pointer) {
    SmallVector<Source> Sources = sourcesOf(Pointer);
    if (Sources.empty())
      return;
    for (const Instruction *Write : Survey.Writes) {
      const Value *Target = WriteShape(*Write).Pointer;
      if (areDifferentVariables(Target, Pointer))
        continue;
      bool MaySee = maySee(Read, *Write);
      for (Source Written : sourcesOf(Target))
        for (Source From : Sources) {
          add(Races, {Written, From});
          if (MaySee)
            add(Hazards, {Written, From});
        }
    }
  }

  static void add(std::vector<Hazard> &All, Hazard New) {
    auto Key = [](const Hazard &H) {
      return std::tie(H.written.argument, H.written.offset, H.read.argument,
                      H.read.offset);
    };
    if (none_of(All, [&](const Hazard &H) { return Key(H) == Key(New); }))
      All.push_back(New);
  }

  /// Whether \p To can run after \p From.
  bool reaches(const Instruction &From, const Instruction &To) {
    const BasicBlock *Start = From.getParent(), *End = To.getParent();
    if (Start == End && From.comesBefore(&To))
      return true;
    auto [Known, IsNew] = Later.try_emplace(Start);
    auto &Blocks = Known->second;
    if (IsNew) {
      Blocks.insert_range(successors(Start));
      for (size_t Index = 0; Index != Blocks.size(); ++Index)
        Blocks.insert_range(successors(Blocks[Index]));
    }
    return Blocks.contains(End);
  }

  bool maySee(const Instruction &Read, const Instruction &Write) {
    if (Read.getFunction() != &Kernel)
      return true;
    // The lanes of a warp may meet at different instructions.
    auto Has = [&](auto Holds) { return any_of(Survey.Meetings, Holds); };
    if (Has([&](Instruction *M) { return reaches(Write, *M); }) &&
        Has([&](Instruction *M) { return reaches(*M, Read); }))
      return true;
    return reaches(Write, Read) && !areApart(Read, Write);
  }

  std::optional<Subscript> subscriptOf(const Value *Pointer, uint64_t Bytes) {
    const DataLayout &DL = Kernel.getDataLayout();
    APInt Offset(DL.getIndexTypeSizeInBits(Pointer->getType()), 0);
    auto *GEP = dyn_cast<GetElementPtrInst>(
        Pointer->stripAndAccumulateConstantOffsets(DL, Offset, true));
    if (!GEP || GEP->getNumIndices() != 1)
      return std::nullopt;
    uint64_t Scale = DL.getTypeAllocSize(GEP->getSourceElementType());
    if (Offset.uge(Scale) || Offset.getZExtValue() + Bytes > Scale)
      return std::nullopt;
    Value *Index = GEP->getOperand(1);
    unsigned Extension = 0;
    if (isa<SExtInst, ZExtInst>(Index)) {
      Extension = cast<Instruction>(Index)->getOpcode();
      Index = cast<Instruction>(Index)->getOperand(0);
    }
    return Subscript{GEP->getPointerOperand(), Scale,
                     SE.getSCEV(Index),        Extension,
                     Offset.getZExtValue(),    Offset.getZExtValue() + Bytes};
  }

  /// A product of the grid's dimensions is taken not to wrap around to zero.
  bool isNotZero(const SCEV *S) {
    if (isa<SCEVMulExpr, SCEVZeroExtendExpr, SCEVSignExtendExpr>(S))
      return all_of(S->operands(), [&](const SCEV *X) { return isNotZero(X); });
    auto *Leaf = dyn_cast<SCEVUnknown>(S);
    auto *I = Leaf ? dyn_cast<Instruction>(Leaf->getValue()) : nullptr;
    unsigned Axis = 0;
    return (I && indexReadBy(*I, Axis).starts_with("n")) ||
           SE.isKnownNonZero(S);
  }

  /// Whether one thread never reads at \p Read what it wrote at \p Write.
  bool areApart(const Instruction &Read, const Instruction &Write) {
    auto *Load = dyn_cast<LoadInst>(&Read);
    if (!Load)
      return false;
    WriteShape Shape(Write);
    std::optional<Subscript> W = subscriptOf(Shape.Pointer, Shape.Bytes),
                             R = subscriptOf(
                                 Load->getPointerOperand(),
                                 Kernel.getDataLayout().getTypeStoreSize(
                                     Load->getType()));
    if (!W || !R || W->Array != R->Array || W->Scale != R->Scale)
      return false;
    if (auto *Array = dyn_cast<Instruction>(W->Array);
        Array && reaches(Write, *Array))
      return false;
    if (W->End <= R->Begin || R->End <= W->Begin)
      return true;
    if (W->Extension != R->Extension ||
        W->Index->getType() != R->Index->getType())
      return false;
    if (!reaches(Write, Write) && !reaches(Read, Read))
      return isNotZero(SE.getMinusSCEV(W->Index, R->Index));

    // Each iteration of a loop, which runs only once, updates a new element.
    auto *Steps = dyn_cast<SCEVAddRecExpr>(W->Index);
    const Loop *L = Steps ? Steps->getLoop() : nullptr;
    return L && W->Index == R->Index && Steps->isAffine() &&
           isNotZero(Steps->getStepRecurrence(SE)) && runsOnce(*L) &&
           L == Loops.getLoopFor(Write.getParent()) && L->contains(&Read) &&
           Dominators.dominates(&Read, &Write);
  }

  bool runsOnce(const Loop &L) {
    return none_of(predecessors(L.getHeader()), [&](const BasicBlock *Before) {
      return !L.contains(Before) &&
             reaches(L.getHeader()->front(), Before->back());
    });
  }

  Function &Kernel;
  const PointerOrigins &Pointers;
  const LogSurvey &Survey;
  std::vector<Hazard> &Hazards, &Races;
  TargetLibraryInfoImpl Library;
  TargetLibraryInfo TLI;
  AssumptionCache Assumptions;
  DominatorTree Dominators;
  LoopInfo Loops;
  ScalarEvolution SE;
  DenseMap<const BasicBlock *, SmallSetVector<const BasicBlock *, 8>> Later;
};

} // namespace

void findHazards(Function &Kernel, const PointerOrigins &Pointers,
                 const LogSurvey &Survey, std::vector<Hazard> &Hazards,
                 std::vector<Hazard> &Races) {
  assert(Survey.Obstacle.empty() && "the kernel's writes are not all known");
  HazardFinder(Kernel, Pointers, Survey, Hazards, Races).run();
}

} // namespace ckpt
