// Gives each access through a pointer argument two formulas: its address, and
// the conditions of the branches that dominate it. Leaving a condition out only
// widens the footprint. A write is a must-write if no condition was left out
// and each loop around it runs to the end of its count.

#include "gpu/analysis/footprint.h"

#include "gpu/analysis/divergence.h"
#include "gpu/analysis/pointer_origins.h"
#include "support/runtime_function.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;
using ckpt::gpu::abi::Access;
using ckpt::gpu::abi::Op;

static cl::opt<unsigned> NarrowWidth(
    "ckpt-max-unknown-index-bits", cl::Hidden, cl::init(16),
    cl::desc("The widest unknown index that still leaves a useful footprint"));

namespace ckpt {
namespace {

/// The path condition of a block: facts that hold whenever the block runs.
struct Context {
  NodeId Given = 0;
  /// Whether the block also runs whenever those facts hold.
  bool IsComplete = true;
};

/// Accesses that differ only by constants, as the fields of a struct do.
struct Family {
  SlotPosition Slot;
  Access::Kind Kind;
  NodeId Given;
  const SCEV *Address;
  /// The bytes that each access touches, as offsets from `Address`.
  SmallVector<std::pair<int64_t, int64_t>> Extents;
};

class FootprintFinder {
public:
  FootprintFinder(const KernelWrites &Writes, KernelFootprint &Result)
      : Writes(Writes), Result(Result),
        Kernel(const_cast<Function &>(*Writes.Kernel)),
        Library(Kernel.getParent()->getTargetTriple()), TLI(Library),
        Assumptions(Kernel), Dominators(Kernel), PostDominators(Kernel),
        Loops(Dominators), SE(Kernel, TLI, Assumptions, Dominators, Loops),
        Formulas(Kernel, Loops, Dominators, SE, Result.Nodes) {}

  std::vector<Access> run() {
    MayHaveMustWrites =
        !Writes.ReadsUnseen && none_of(instructions(Kernel), mayExit);
    for (const SlotAccess &A : Writes.Accesses)
      visit(A);
    for (Family &F : Families)
      emit(F);
    return Found;
  }

  std::optional<gpu::abi::Store> boundRepeats(Instruction &I) {
    gpu::abi::Store Bound = {};
    if (!Dominators.isReachableFromEntry(I.getParent()))
      return Bound;
    if (!isReducible(Kernel, Loops) ||
        Loops.getLoopDepth(I.getParent()) > std::size(Bound.counters))
      return std::nullopt;
    // Outside a loop, the facts are not worth the runtime's time.
    for (const Loop *L = Loops.getLoopFor(I.getParent()); L;
         L = L->getParentLoop()) {
      Bound.given = contextOf(I.getParent()).Given;
      NodeId Counter = Formulas.counterOf(*L);
      if (DenseMap<NodeId, bool> Known; !isBounded(Counter, 0, Known))
        return std::nullopt;
      Bound.counters[L->getLoopDepth() - 1] = Counter;
    }
    return Bound;
  }

private:
  static bool mayExit(const Instruction &I) {
    return isa<CallBase>(I) && !isa<IntrinsicInst>(I) && !I.willReturn() &&
           !calleeName(I).starts_with("__nv_") &&
           !cast<CallBase>(I).doesNotReturn();
  }

  Context contextOf(BasicBlock *Block) {
    if (auto Known = Contexts.find(Block); Known != Contexts.end())
      return Known->second;
    DomTreeNode *Parent = Dominators[Block]->getIDom();
    if (!Parent)
      return Context();
    BasicBlock *Above = Parent->getBlock(), *From = Above;
    Context Here = contextOf(Above);
    // Only an assumption shows that the remainder loop of an unrolled loop runs
    // at least once.
    for (Instruction &I : *Above)
      if (auto *Assume = dyn_cast<AssumeInst>(&I))
        Here.Given = Formulas.given(Here.Given, Assume->getArgOperand(0), true);
    auto *Branch = dyn_cast<BranchInst>(Above->getTerminator());
    const Loop *L = Loops.getLoopFor(Above);
    if (Branch && Branch->isConditional() && (!L || L->contains(Block)))
      for (auto [Index, Next] : enumerate(successors(Above)))
        if (Dominators.dominates(BasicBlockEdge(Above, Next), Block)) {
          Here.Given =
              Formulas.given(Here.Given, Branch->getCondition(), Index == 0);
          From = Next;
        }
    Here.IsComplete &= PostDominators.dominates(Block, From);
    return Contexts[Block] = Here;
  }

  /// Returns whether the launch may bound the value of \p Id. A node that is
  /// compared in one of the facts \p Given counts as bounded, and the runtime
  /// finds out whether it is.
  bool isBounded(NodeId Id, NodeId Given, DenseMap<NodeId, bool> &Known) const {
    const NodeTable &Nodes = Result.Nodes;
    if (Id == 0 || Nodes[Id].width <= NarrowWidth)
      return true;
    if (auto Found = Known.find(Id); Found != Known.end())
      return Found->second;
    for (NodeId Fact = Given; Fact; Fact = Nodes[Fact].operands[2])
      if (Nodes[Fact].operands[0] == Id || Nodes[Fact].operands[1] == Id)
        return true;
    auto Is = [&](NodeId Operand) { return isBounded(Operand, Given, Known); };
    const gpu::abi::Node &N = Nodes[Id];
    bool Bounded = N.op == Op::And || N.op == Op::Extremum
                       ? Is(N.operands[0]) || Is(N.operands[1])
                       : N.op != Op::Any && all_of(N.operands, Is);
    return Known[Id] = Bounded;
  }

  /// Returns whether each counter in the formula \p Id belongs to a loop around
  /// \p I. Outside its loop a counter has only its last value, so the formula
  /// would cover addresses that are not written.
  bool countsOnlyAround(const Instruction &I, NodeId Id,
                        DenseSet<NodeId> &Seen) const {
    if (Id == 0 || !Seen.insert(Id).second)
      return true;
    const Loop *L = Formulas.loopOf(Id);
    return (!L || L->contains(&I)) &&
           all_of(Result.Nodes[Id].operands, [&](NodeId Operand) {
             return countsOnlyAround(I, Operand, Seen);
           });
  }

  bool isMustWrite(const Instruction &I, NodeId Address,
                   const Context &Here) const {
    auto *Store = dyn_cast<StoreInst>(&I);
    auto *Fixed =
        Store ? dyn_cast<Constant>(Store->getValueOperand()) : nullptr;
    if (!MayHaveMustWrites || !Here.IsComplete ||
        !isa<StoreInst, MemIntrinsic>(I) ||
        (Fixed &&
         (isa<UndefValue>(Fixed) || Fixed->containsUndefOrPoisonElement())))
      return false;
    for (const Loop *L = Loops.getLoopFor(I.getParent()); L;
         L = L->getParentLoop())
      if (!L->getLoopLatch() || L->getExitingBlock() != L->getLoopLatch())
        return false;
    DenseSet<NodeId> Seen;
    return countsOnlyAround(I, Address, Seen) &&
           countsOnlyAround(I, Here.Given, Seen);
  }

  /// Records that \p A may touch any part of its allocation, if it runs.
  void miss(const SlotAccess &A, StringRef Cause) {
    Context Here;
    if (A.IsWrite) {
      Result.Misses.try_emplace(A.Slot, KernelFootprint::Miss{A.At, Cause});
      if (A.At->getFunction() == &Kernel)
        Here = contextOf(const_cast<BasicBlock *>(A.At->getParent()));
    }
    Access::Kind Kind = A.IsWrite ? Access::Write : Access::Read;
    if (Missed.insert({A.Slot, Kind, Here.Given}).second)
      record(A.Slot, Kind, 0, Here.Given, 0);
  }

  void visit(const SlotAccess &A) {
    auto &I = const_cast<Instruction &>(*A.At);
    if (I.getFunction() != &Kernel)
      return miss(A, "is in a function that is not inlined");
    if (!Dominators.isReachableFromEntry(I.getParent()))
      return;
    auto *Block = dyn_cast<MemIntrinsic>(&I);
    if (!Block && isa<CallBase>(I))
      return miss(A, "is passed to a built-in function");

    Context Here = contextOf(I.getParent());
    const SCEV *Pointer = SE.getSCEV(const_cast<Value *>(A.Pointer));
    NodeId Address = Formulas.of(Pointer);
    std::optional<uint64_t> Bytes =
        Block ? knownLength(Block->getLength())
              : Kernel.getDataLayout().getTypeStoreSize(
                    isa<StoreInst>(I)  ? I.getOperand(0)->getType()
                    : isa<LoadInst>(I) ? I.getType()
                                       : I.getOperand(1)->getType());
    bool IsLong = Block && (!Bytes || *Bytes > UINT16_MAX);
    if (IsLong) {
      NodeId Length = Formulas.of(Block->getLength());
      Here.Given = Formulas.givenNotZero(Here.Given, Length);
      Address = Formulas.add(Address, Formulas.offsetBelow(Length));
    }
    if (DenseMap<NodeId, bool> Known; !isBounded(Address, Here.Given, Known))
      return miss(A, "depends on data, or on a loop that is not counted");
    Access::Kind Kind = !A.IsWrite                      ? Access::Read
                        : isMustWrite(I, Address, Here) ? Access::MustWrite
                                                        : Access::Write;
    if (IsLong)
      record(A.Slot, Kind, Address, Here.Given, 1);
    else if (Bytes && *Bytes <= UINT16_MAX)
      join({A.Slot, Kind, Here.Given, Pointer, {}}, *Bytes);
    else
      miss(A, "is that of a very large value");
  }

  /// Adds an access to the family that it belongs to, or starts a new one.
  void join(Family New, int64_t Bytes) {
    for (Family &F : Families)
      if (F.Slot == New.Slot && F.Kind == New.Kind && F.Given == New.Given)
        if (std::optional<APInt> Distance =
                SE.computeConstantDifference(New.Address, F.Address);
            Distance && Distance->isSignedIntN(32))
          return F.Extents.push_back(
              {Distance->getSExtValue(), Distance->getSExtValue() + Bytes});
    New.Extents.push_back({0, Bytes});
    Families.push_back(New);
  }

  /// Records one access for each contiguous run of bytes in \p F.
  void emit(Family &F) {
    sort(F.Extents);
    for (auto *Next = F.Extents.begin(); Next != F.Extents.end();) {
      auto [Begin, End] = *Next++;
      for (; Next != F.Extents.end() && Next->first <= End &&
             Next->second - Begin <= UINT16_MAX;
           ++Next)
        End = std::max(End, Next->second);
      const SCEV *Offset = SE.getConstant(
          SE.getEffectiveSCEVType(F.Address->getType()), Begin, true);
      record(F.Slot, F.Kind,
             Formulas.add(Formulas.of(F.Address), Formulas.of(Offset)), F.Given,
             End - Begin);
    }
  }

  void record(SlotPosition Slot, Access::Kind Kind, NodeId Address,
              NodeId Given, uint64_t Bytes) {
    assert(isUInt<16>(Bytes) && "abi::Access cannot hold so long an access");
    assert((Address || Kind != Access::MustWrite) &&
           "a must-write needs an address");
    Found.push_back({Slot.first, Slot.second, uint16_t(Address),
                     uint16_t(Given), Kind, uint16_t(Bytes)});
  }

  const KernelWrites &Writes;
  KernelFootprint &Result;
  Function &Kernel;
  TargetLibraryInfoImpl Library;
  TargetLibraryInfo TLI;
  AssumptionCache Assumptions;
  DominatorTree Dominators;
  PostDominatorTree PostDominators;
  LoopInfo Loops;
  ScalarEvolution SE;
  FormulaBuilder Formulas;

  bool MayHaveMustWrites = false;
  DenseMap<const BasicBlock *, Context> Contexts;
  DenseSet<std::tuple<SlotPosition, unsigned, NodeId>> Missed;
  std::vector<Family> Families;
  std::vector<Access> Found;
};

} // namespace

void KernelFootprint::add(const KernelWrites &Writes) {
  assert(Writes.Kernel && "the writes are those of no kernel");
  std::vector<Access> New = FootprintFinder(Writes, *this).run();
  if (std::exchange(IsFirst, false)) {
    Accesses = std::move(New);
    return;
  }
  auto Key = [](const Access &A) {
    return std::tie(A.argument, A.offset, A.address, A.given, A.kind, A.bytes);
  };
  if (equal(map_range(Accesses, Key), map_range(New, Key)))
    return;
  // The architectures differ, and a launch may run the code of either. So the
  // footprint is their union, and no write is certain.
  append_range(Accesses, New);
  for (Access &A : Accesses)
    if (A.kind == Access::MustWrite)
      A.kind = Access::Write;
}

SmallVector<std::optional<gpu::abi::Store>>
boundRepeats(Function &Kernel, ArrayRef<Instruction *> Stores,
             KernelFootprint &Footprint) {
  KernelWrites Writes;
  Writes.Kernel = &Kernel;
  FootprintFinder Finder(Writes, Footprint);
  return to_vector(map_range(
      Stores, [&](Instruction *I) { return Finder.boundRepeats(*I); }));
}

KernelFootprint FootprintAnalysis::run(Function &F,
                                       FunctionAnalysisManager &FAM) {
  KernelFootprint Footprint;
  Footprint.add(FAM.getResult<KernelWritesAnalysis>(F));
  return Footprint;
}

} // namespace ckpt
