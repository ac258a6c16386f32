// The CUDA calls for stream capture and graphs, with conditional nodes.

#include "abi.h"
#include "streams.h"

#include <atomic>

using namespace ckpt::host;

struct CUgraphExec_st {
  CUgraph_st graph;
};

/// Nodes run in the order in which they were added, so one handle does for all.
struct CUgraphNode_st {};
static CUgraphNode_st anyNode;

struct CUuserObject_st {
  void *data;
  cudaHostFn_t destroy;
  std::atomic<unsigned> references;
};

using Condition = std::atomic<unsigned>;

static cudaError_t beginCapture(cudaStream_t stream, cudaGraph_t graph,
                                cudaStreamCaptureMode mode) {
  static std::atomic<unsigned long long> lastId;
  if (captureOf(stream))
    return cudaErrorIllegalState;
  auto capture = std::make_shared<Capture>(Capture{
      graph, stream, ++lastId, !graph, mode == cudaStreamCaptureModeRelaxed});
  if (!joinCapture(stream, capture))
    return cudaErrorStreamCaptureUnsupported;
  if (!graph)
    capture->graph = new CUgraph_st;
  strictCaptures += !capture->isRelaxed;
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream,
                                   cudaStreamCaptureMode mode) {
  return apiCall([&] { return beginCapture(stream, nullptr, mode); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream,
                                          cudaGraph_t graph,
                                          const cudaGraphNode_t *,
                                          const cudaGraphEdgeData *, size_t,
                                          cudaStreamCaptureMode mode) {
  return apiCall([&] {
    return graph ? beginCapture(stream, graph, mode) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
  std::shared_ptr<Capture> capture = captureOf(stream);
  if (!capture)
    return report(cudaErrorIllegalState);
  if (capture->origin != stream)
    return report(cudaErrorStreamCaptureUnmatched);
  capture->isActive = false;
  strictCaptures -= !capture->isRelaxed;
  if (graph)
    *graph = capture->isInvalid ? nullptr : capture->graph;
  if (capture->ownsGraph && (capture->isInvalid || !graph))
    delete capture->graph;
  return report(capture->isInvalid ? cudaErrorStreamCaptureInvalidated
                                   : stickyError());
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream,
                                  cudaStreamCaptureStatus *status) {
  std::shared_ptr<Capture> capture = captureOf(stream);
  return answer(status, !capture ? cudaStreamCaptureStatusNone
                        : capture->isInvalid
                            ? cudaStreamCaptureStatusInvalidated
                            : cudaStreamCaptureStatusActive);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode) {
  std::swap(*mode, threadCaptureMode);
  return cudaSuccess;
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned) {
  return apiCall([&] {
    return graph ? answer(graph, new CUgraph_st) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return graph ? nothingToDo() : report(cudaErrorInvalidValue);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *result, cudaGraph_t graph,
                                 unsigned long long) {
  return apiCall([&] {
    return result && graph ? answer(result, new CUgraphExec_st{*graph})
                           : cudaErrorInvalidValue;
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
    return executable
               ? submit(stream, [graph = executable->graph] { graph.run(); })
               : cudaErrorInvalidValue;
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

// CUDA 13 gave these calls other parameters.
#if CUDART_VERSION >= 13000

static cudaError_t addConditional(CUgraph_st &graph,
                                  cudaConditionalNodeParams &node) {
  struct Bodies {
    std::vector<CUgraph_st> graphs;
    std::vector<cudaGraph_t> handles;
  };
  bool repeats = node.type == cudaGraphCondTypeWhile,
       isSwitch = node.type == cudaGraphCondTypeSwitch;
  if (!node.handle || node.size == 0 ||
      (!isSwitch && node.size > (repeats ? 1 : 2)))
    return cudaErrorInvalidValue;

  auto bodies = std::make_shared<Bodies>();
  bodies->graphs.resize(node.size);
  for (CUgraph_st &body : bodies->graphs) {
    body.isConditionalBody = true;
    bodies->handles.push_back(&body);
  }
  node.phGraph_out = bodies->handles.data();
  graph.nodes.emplace_back(
      [=, condition = reinterpret_cast<Condition *>(node.handle)] {
        do {
          size_t chosen = isSwitch ? condition->load() : *condition == 0;
          if (chosen >= bodies->graphs.size())
            return;
          bodies->graphs[chosen].run();
        } while (repeats && stickyError() == cudaSuccess);
      });
  return cudaSuccess;
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph,
                             const cudaGraphNode_t *, const cudaGraphEdgeData *,
                             size_t, cudaGraphNodeParams *parameters) {
  return apiCall([&] {
    if (parameters->type != cudaGraphNodeTypeConditional)
      return cudaErrorNotSupported;
    *node = &anyNode;
    return addConditional(*graph, parameters->conditional);
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream,
                                     cudaStreamCaptureStatus *status,
                                     unsigned long long *id, cudaGraph_t *graph,
                                     const cudaGraphNode_t **dependencies,
                                     const cudaGraphEdgeData **edges,
                                     size_t *count) {
  auto give = [](auto *result, auto value) {
    if (result)
      *result = value;
  };
  if (std::shared_ptr<Capture> capture = captureOf(stream)) {
    give(id, capture->id);
    give(graph, capture->graph);
    // The next node follows the last, whose handle is its number.
    static thread_local cudaGraphNode_t last;
    last = reinterpret_cast<cudaGraphNode_t>(capture->graph->nodes.size());
    give(dependencies, &last);
    give(edges, nullptr);
    give(count, last ? 1 : 0);
  }
  return cudaStreamIsCapturing(stream, status);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream,
                                                cudaGraphNode_t *,
                                                const cudaGraphEdgeData *,
                                                size_t, unsigned) {
  return captureOf(stream) ? nothingToDo() : report(cudaErrorIllegalState);
}

#endif

cudaError_t cudaUserObjectCreate(cudaUserObject_t *object, void *data,
                                 cudaHostFn_t destroy, unsigned references,
                                 unsigned) {
  return apiCall([&] {
    return answer(object, new CUuserObject_st{data, destroy, references});
  });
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
  return cudaSuccess;
}
