// Graphs of work. A copy of a graph is deep, and its nodes keep their numbers.
#ifndef CKPT_GPU_HOST_GRAPH_H
#define CKPT_GPU_HOST_GRAPH_H

#include "errors.h"
#include "operations.h"

#include <atomic>
#include <list>

namespace ckpt::host {

/// What a stream or a node does.
struct Task {
  cudaGraphNodeType type;
  Work work;
};

using Condition = std::atomic<unsigned>;

} // namespace ckpt::host

struct CUgraphNode_st {
  ckpt::host::Task task;
  uint64_t number = 0;
  /// The numbers of the nodes that it depends on.
  std::vector<uint64_t> after = {};
  /// A child graph, or the bodies of a conditional node.
  std::vector<CUgraph_st> graphs = {};
  std::vector<cudaGraph_t> handles = {};
  ckpt::host::Condition *condition = nullptr;
  cudaGraphConditionalNodeType conditionType = cudaGraphCondTypeIf;
  cudaGraph_t owner = nullptr;
};

struct CUgraph_st {
  std::list<CUgraphNode_st> nodes;
  /// Runs at the start of each launch.
  std::vector<ckpt::host::Work> setUp;
  /// Lives as long as the graph, or anything instantiated from it.
  std::vector<std::shared_ptr<void>> owned;
  bool isConditionalBody = false;
  /// Whether CUDA would have freed it, though the program still has its handle.
  bool isFreed = false;
  std::weak_ptr<void> instance;

  cudaGraphNode_t add(ckpt::host::Task task, const cudaGraphNode_t *after,
                      size_t count);
  /// Looks in nested graphs too.
  cudaGraphNode_t find(uint64_t number);
  bool has(std::initializer_list<cudaGraphNodeType> types) const;
  /// Whether each body of a conditional node has only the nodes that it may.
  bool hasValidBodies() const;
  bool hasShapeOf(const CUgraph_st &other) const;
  /// Ends the program if this, or a graph in it, is freed.
  void checkNotFreed() const;

  /// In strict mode the nodes run in any order that their edges allow.
  void run() const;
};

namespace ckpt::host {

bool isAllowedInBody(cudaGraphNodeType type);

/// Each of these checks its arguments, and fills in the task.
cudaError_t kernelTask(const cudaKernelNodeParams &launch, bool isCooperative,
                       Task &task);
cudaError_t copyTask(const cudaMemcpy3DParms &copy, Task &task);
cudaError_t fillTask(const cudaMemsetParams &fill, Task &task);

} // namespace ckpt::host

#endif
