// Turns a kernel's integers and pointers into formulas that the runtime can
// work out for a launch.
#ifndef CKPT_PASSES_GPU_ANALYSIS_FORMULAS_H
#define CKPT_PASSES_GPU_ANALYSIS_FORMULAS_H

#include "gpu/analysis/operation.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

#include <map>

namespace ckpt {

/// An index into a NodeTable. Zero stands for no node.
using NodeId = unsigned;

/// The nodes of a kernel's formulas. Equal nodes are stored once, so that equal
/// formulas have equal ids.
class NodeTable {
public:
  NodeId get(gpu::abi::Op Op, unsigned Width,
             std::array<NodeId, 3> Operands = {}, uint64_t Value = 0);
  const gpu::abi::Node &operator[](NodeId Id) const {
    assert(Id < Nodes.size() && "the node is from another table");
    return Nodes[Id];
  }
  llvm::ArrayRef<gpu::abi::Node> nodes() const { return Nodes; }
  /// Returns whether the ids have outgrown the 16 bits of an abi::Node's
  /// operands. The table must then not be used.
  bool hasOverflowed() const { return Nodes.size() > UINT16_MAX; }

private:
  std::vector<gpu::abi::Node> Nodes = {{}};
  std::map<std::tuple<gpu::abi::Op, unsigned, std::array<NodeId, 3>, uint64_t>,
           NodeId>
      Known;
};

class FormulaBuilder {
public:
  FormulaBuilder(llvm::Function &Kernel, llvm::LoopInfo &Loops,
                 llvm::DominatorTree &Dominators, llvm::ScalarEvolution &SE,
                 NodeTable &Table);

  NodeId of(llvm::Value *V) { return of(SE.getSCEV(V)); }
  NodeId of(const llvm::SCEV *S);

  /// Returns the list of facts \p Given, extended by the fact that \p Condition
  /// has the value \p Holds.
  NodeId given(NodeId Given, llvm::Value *Condition, bool Holds);
  NodeId givenNotZero(NodeId Given, NodeId Number);

  /// Returns the node for the number of an iteration of \p L.
  NodeId counterOf(const llvm::Loop &L);
  /// Returns a counter that takes each value from zero to \p Length - 1.
  NodeId offsetBelow(NodeId Length);
  NodeId add(NodeId A, NodeId B) { return binary(gpu::abi::Op::Add, A, B); }

  /// Returns the loop whose iterations \p Id counts, or null if there is none.
  const llvm::Loop *loopOf(NodeId Id) const { return CountedBy.lookup(Id); }

private:
  /// These return zero if they have no formula for the value.
  NodeId translate(const llvm::SCEV *S);
  NodeId translate(llvm::Value &V, unsigned Width);
  NodeId translate(llvm::Value &V, const Operation &Step, unsigned Width);
  NodeId counterFrom(const llvm::Loop &L, llvm::BasicBlock &Exiting);

  NodeId any(unsigned Width);
  NodeId constant(uint64_t Value, unsigned Width);
  NodeId binary(gpu::abi::Op Op, NodeId A, NodeId B, uint64_t Relation = 0);
  NodeId subtract(NodeId A, NodeId B);
  NodeId resized(NodeId Id, unsigned Width, bool IsSigned = false);
  /// Returns a new number for the high bits of abi::Node::value. It keeps apart
  /// two nodes that look alike but need not have the same value.
  uint64_t serial() { return ++Serial << 8; }

  llvm::LoopInfo &Loops;
  llvm::DominatorTree &Dominators;
  llvm::ScalarEvolution &SE;
  NodeTable &Table;
  bool IsReducible;
  llvm::DenseMap<const llvm::SCEV *, NodeId> Translated;
  llvm::DenseMap<const llvm::Loop *, NodeId> Counters;
  llvm::DenseMap<NodeId, const llvm::Loop *> CountedBy;
  uint64_t Serial = 0;
  unsigned Depth = 0;
};

} // namespace ckpt

#endif
