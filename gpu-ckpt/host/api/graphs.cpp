// The CUDA calls for stream capture and graphs, with conditional nodes.

#include "abi.h"
#include "memory.h"
#include "settings.h"
#include "streams.h"

#include <algorithm>

using namespace ckpt::host;

struct CUgraphExec_st {
  /// A launch keeps the graph as it was, so an update replaces this.
  std::shared_ptr<const CUgraph_st> graph;
  std::shared_ptr<void> instance = std::make_shared<char>();
  /// The launches of one executable graph run one after another.
  Mark last = {};
};

struct CUuserObject_st {
  void *data;
  cudaHostFn_t destroy;
  std::atomic<unsigned> references;
};

template <class Body>
static cudaError_t withGraph(cudaGraph_t graph, Body body,
                             CallName name = __builtin_FUNCTION()) {
  if (graph)
    graph->checkNotFreed();
  return apiCall([&] { return graph ? body() : cudaErrorInvalidValue; }, name);
}

/// Such a graph cannot be cloned or be a child, has one instance at a time, and
/// cannot lose a node.
static bool isRestricted(const CUgraph_st &graph) {
  return graph.has({cudaGraphNodeTypeConditional, cudaGraphNodeTypeMemAlloc,
                    cudaGraphNodeTypeMemFree});
}

//===----------------------------------------------------------------------===//
// Capture
//===----------------------------------------------------------------------===//

cudaError_t cudaStreamBeginCapture(cudaStream_t stream,
                                   cudaStreamCaptureMode mode) {
  return apiCall([&] { return beginCapture(stream, nullptr, {}, mode); });
}

cudaError_t cudaStreamBeginCaptureToGraph(
    cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t *after,
    const cudaGraphEdgeData *, size_t count, cudaStreamCaptureMode mode) {
  return withGraph(graph, [&] {
    return beginCapture(stream, graph, Nodes(after, after + count), mode);
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
  cudaError_t error = endCapture(stream, graph);
  return apiCall([&] { return error; });
}

static cudaStreamCaptureStatus statusOf(const Mark &end) {
  return !end.isCaptured()        ? cudaStreamCaptureStatusNone
         : end.capture->isInvalid ? cudaStreamCaptureStatusInvalidated
                                  : cudaStreamCaptureStatusActive;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream,
                                  cudaStreamCaptureStatus *status) {
  return answer(status, statusOf(markOf(stream)));
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream,
                                     cudaStreamCaptureStatus *status,
                                     unsigned long long *id, cudaGraph_t *graph,
                                     const cudaGraphNode_t **dependencies,
                                     const cudaGraphEdgeData **edges,
                                     size_t *count) {
  static thread_local Mark end;
  end = markOf(stream);
  if (end.isCaptured()) {
    giveIfAsked(id, end.capture->id);
    giveIfAsked(graph, end.capture->graph);
    giveIfAsked(dependencies, end.nodes.data());
    giveIfAsked(edges, nullptr);
    giveIfAsked(count, end.nodes.size());
  }
  return answer(status, statusOf(end));
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream,
                                                cudaGraphNode_t *nodes,
                                                const cudaGraphEdgeData *,
                                                size_t count, unsigned flags) {
  return apiCall([&] {
    return setDependencies(stream, Nodes(nodes, nodes + count),
                           flags == cudaStreamAddCaptureDependencies);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode) {
  trace(__func__);
  std::swap(*mode, threadCaptureMode);
  return cudaSuccess;
}

//===----------------------------------------------------------------------===//
// Building graphs
//===----------------------------------------------------------------------===//

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned) {
  return graph ? answer(graph, new CUgraph_st) : report(cudaErrorInvalidValue);
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  cudaError_t result = withGraph(graph, [] { return cudaSuccess; });
  delete graph;
  return result;
}

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph) {
  return withGraph(graph, [&] {
    if (isRestricted(*graph))
      return cudaErrorNotSupported;
    *clone = new CUgraph_st(*graph);
    for (CUgraphNode_st &node : (*clone)->nodes)
      node.owner = *clone;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes,
                              size_t *count) {
  return withGraph(graph, [&] {
    *count =
        nodes ? std::min(*count, graph->nodes.size()) : graph->nodes.size();
    auto next = graph->nodes.begin();
    for (size_t i = 0; nodes && i < *count; ++i)
      nodes[i] = &*next++;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node,
                                 cudaGraphNodeType *type) {
  return node ? answer(type, node->task.type) : report(cudaErrorInvalidValue);
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return withGraph(node ? node->owner : nullptr, [&] {
    CUgraph_st &graph = *node->owner;
    if (isRestricted(graph))
      return cudaErrorInvalidValue;
    for (CUgraphNode_st &other : graph.nodes)
      other.after.erase(
          std::remove(other.after.begin(), other.after.end(), node->number),
          other.after.end());
    graph.nodes.remove_if(
        [&](CUgraphNode_st &other) { return &other == node; });
    return cudaSuccess;
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph,
                                     const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to,
                                     const cudaGraphEdgeData *, size_t count) {
  return withGraph(graph, [&] {
    for (size_t i = 0; i < count; ++i)
      to[i]->after.push_back(from[i]->number);
    return cudaSuccess;
  });
}

/// Adds a node, if \p fill, which is given the new node, succeeds.
template <class Fill>
static cudaError_t addNode(cudaGraphNode_t *node, cudaGraph_t graph,
                           const cudaGraphNode_t *after, size_t count,
                           Fill fill, CallName name = __builtin_FUNCTION()) {
  auto add = [&] {
    cudaGraphNode_t added =
        graph->add({cudaGraphNodeTypeEmpty, {}}, after, count);
    cudaError_t error = fill(*added);
    if (error)
      graph->nodes.pop_back();
    else
      *node = added;
    return error;
  };
  return withGraph(graph, add, name);
}

using Node = CUgraphNode_st;

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                  const cudaGraphNode_t *after, size_t count) {
  return addNode(node, graph, after, count, [](Node &) { return cudaSuccess; });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *after, size_t count,
                                   const cudaKernelNodeParams *launch) {
  return addNode(node, graph, after, count,
                 [&](Node &n) { return kernelTask(*launch, false, n.task); });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node,
                                         const cudaKernelNodeParams *launch) {
  return apiCall([&] { return kernelTask(*launch, false, node->task); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *after, size_t count,
                                   const cudaMemcpy3DParms *copy) {
  return addNode(node, graph, after, count,
                 [&](Node &n) { return copyTask(*copy, n.task); });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *node, cudaGraph_t graph,
                                     const cudaGraphNode_t *after, size_t count,
                                     void *to, const void *from, size_t size,
                                     cudaMemcpyKind kind) {
  cudaMemcpy3DParms copy = {};
  copy.dstPtr = {to, size, size, 1};
  copy.srcPtr = {const_cast<void *>(from), size, size, 1};
  copy.extent = {size, 1, 1};
  copy.kind = kind;
  return cudaGraphAddMemcpyNode(node, graph, after, count, &copy);
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *after, size_t count,
                                   const cudaMemsetParams *fill) {
  return addNode(node, graph, after, count,
                 [&](Node &n) { return fillTask(*fill, n.task); });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                 const cudaGraphNode_t *after, size_t count,
                                 const cudaHostNodeParams *call) {
  return addNode(node, graph, after, count, [&](Node &n) {
    n.task = {cudaGraphNodeTypeHost,
              [call = *call] { call.fn(call.userData); }};
    return cudaSuccess;
  });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                     const cudaGraphNode_t *after, size_t count,
                                     cudaMemAllocNodeParams *wanted) {
  return addNode(node, graph, after, count, [&](Node &n) {
    n.task.type = cudaGraphNodeTypeMemAlloc;
    wanted->dptr = allocate(wanted->bytesize, cudaMemoryTypeDevice,
                            Allocation::Graph, wanted->poolProps.location.id);
    graph->owned.emplace_back(wanted->dptr, release);
    return wanted->dptr ? cudaSuccess : cudaErrorMemoryAllocation;
  });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                    const cudaGraphNode_t *after, size_t count,
                                    void *) {
  return addNode(node, graph, after, count, [&](Node &n) {
    return n.task.type = cudaGraphNodeTypeMemFree, cudaSuccess;
  });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                       const cudaGraphNode_t *after,
                                       size_t count, cudaGraph_t child) {
  return addNode(node, graph, after, count, [&](Node &n) {
    if (!child || isRestricted(*child))
      return cudaErrorNotSupported;
    child->checkNotFreed();
    n.task.type = cudaGraphNodeTypeGraph;
    n.graphs = {*child};
    return cudaSuccess;
  });
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *handle,
                                             cudaGraph_t graph,
                                             unsigned initial, unsigned flags) {
  auto condition = std::make_shared<Condition>(0);
  graph->owned.push_back(condition);
  if (flags & cudaGraphCondAssignDefault)
    graph->setUp.emplace_back([=] { *condition = initial; });
  return answer(handle, reinterpret_cast<uintptr_t>(condition.get()));
}

void __ckpt_host_set_conditional(uint64_t handle, unsigned value) {
  *reinterpret_cast<Condition *>(handle) = value;
}

static cudaError_t makeConditional(Node &node, cudaConditionalNodeParams &how) {
  unsigned most = how.type == cudaGraphCondTypeWhile ? 1
                  : how.type == cudaGraphCondTypeIf  ? 2
                                                     : how.size;
  if (!how.handle || how.size == 0 || how.size > most)
    return cudaErrorInvalidValue;
  node.task.type = cudaGraphNodeTypeConditional;
  node.condition = reinterpret_cast<Condition *>(how.handle);
  node.conditionType = how.type;
  node.graphs.resize(how.size);
  for (CUgraph_st &body : node.graphs) {
    body.isConditionalBody = true;
    node.handles.push_back(&body);
  }
  how.phGraph_out = node.handles.data();
  return cudaSuccess;
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph,
                             const cudaGraphNode_t *after,
                             const cudaGraphEdgeData *, size_t count,
                             cudaGraphNodeParams *how) {
  return addNode(node, graph, after, count, [&](Node &n) {
    if (const cudaKernelNodeParamsV2 &k = how->kernel;
        how->type == cudaGraphNodeTypeKernel)
      return kernelTask({k.func, k.gridDim, k.blockDim, k.sharedMemBytes,
                         k.kernelParams, k.extra},
                        false, n.task);
    return how->type == cudaGraphNodeTypeConditional
               ? makeConditional(n, how->conditional)
               : cudaErrorNotSupported;
  });
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t *object, void *data,
                                 cudaHostFn_t destroy, unsigned references,
                                 unsigned) {
  return answer(object, new CUuserObject_st{data, destroy, references});
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
  if (object->references.fetch_sub(count) == count) {
    object->destroy(object->data);
    delete object;
  }
  return cudaSuccess;
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph,
                                      cudaUserObject_t object, unsigned count,
                                      unsigned flags) {
  if (!(flags & cudaGraphUserObjectMove))
    object->references += count;
  graph->owned.emplace_back(
      object, [=](cudaUserObject_t) { cudaUserObjectRelease(object, count); });
  return nothingToDo();
}

//===----------------------------------------------------------------------===//
// Executable graphs
//===----------------------------------------------------------------------===//

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *result, cudaGraph_t graph,
                                 unsigned long long) {
  return withGraph(graph, [&] {
    if (!result || !graph->hasValidBodies())
      return cudaErrorInvalidValue;
    if (isStrict() && isRestricted(*graph) && !graph->instance.expired())
      return cudaErrorNotSupported;
    *result = new CUgraphExec_st{std::make_shared<CUgraph_st>(*graph)};
    graph->instance = (*result)->instance;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *result,
                                          cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(result, graph, flags);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return executable ? nothingToDo() : report(cudaErrorInvalidValue);
}

cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t) {
  return nothingToDo();
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return apiCall([&] {
    if (!executable)
      return cudaErrorInvalidValue;
    if (isStrict() && markOf(stream).isCaptured())
      return synchronize(stream);
    // It counts as a host function if it has one.
    Task task = {executable->graph->has({cudaGraphNodeTypeHost})
                     ? cudaGraphNodeTypeHost
                     : cudaGraphNodeTypeGraph,
                 [graph = executable->graph] { graph->run(); }};
    cudaError_t error = waitForMark(stream, executable->last);
    error = error ? error : submit(stream, task);
    executable->last.ticket = markOf(stream).ticket;
    return error;
  });
}

/// Has \p change change a node, for later launches.
template <class Change>
static cudaError_t update(cudaGraphExec_t executable, cudaGraphNode_t original,
                          cudaGraphNodeType type, Change change,
                          CallName name = __builtin_FUNCTION()) {
  auto replace = [&] {
    auto graph = std::make_shared<CUgraph_st>(*executable->graph);
    cudaGraphNode_t node = graph->find(original->number);
    cudaError_t error =
        node && node->task.type == type ? change(*node) : cudaErrorInvalidValue;
    if (!error)
      executable->graph = graph;
    return error;
  };
  return apiCall(replace, name);
}

cudaError_t
cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable,
                                 cudaGraphNode_t node,
                                 const cudaKernelNodeParams *launch) {
  return update(executable, node, cudaGraphNodeTypeKernel,
                [&](Node &n) { return kernelTask(*launch, false, n.task); });
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable,
                                                 cudaGraphNode_t node,
                                                 cudaGraph_t child) {
  return update(executable, node, cudaGraphNodeTypeGraph, [&](Node &n) {
    if (!child->hasShapeOf(n.graphs.front()))
      return cudaErrorInvalidValue;
    n.graphs = {*child};
    return cudaSuccess;
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo *info) {
  return withGraph(graph, [&] {
    bool fits = graph->hasShapeOf(*executable->graph);
    *info = {fits ? cudaGraphExecUpdateSuccess
                  : cudaGraphExecUpdateErrorTopologyChanged,
             nullptr, nullptr};
    if (fits)
      executable->graph = std::make_shared<CUgraph_st>(*graph);
    return fits ? cudaSuccess : cudaErrorGraphExecUpdateFailure;
  });
}
