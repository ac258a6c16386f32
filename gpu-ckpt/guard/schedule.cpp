#include "schedule.h"

#include "error.h"

#include <algorithm>

namespace ckpt::gpu::detail {
namespace {

enum Stage { Begin, Attempt, Vote, End };

/// A kit keeps executable graphs for this many shapes of guard.
constexpr size_t MaxExecutables = 8;

using Shape = std::vector<cudaGraphNodeType>;
using Nodes = std::vector<cudaGraphNode_t>;

Nodes nodesOf(cudaGraph_t graph) {
  size_t count = 0;
  check(cudaGraphGetNodes(graph, nullptr, &count), "read a graph");
  Nodes nodes(count);
  if (count != 0)
    check(cudaGraphGetNodes(graph, nodes.data(), &count), "read a graph");
  return nodes;
}

/// The body of a conditional node may have only these.
void checkType(cudaGraphNodeType type) {
  if (type == cudaGraphNodeTypeKernel || type == cudaGraphNodeTypeMemcpy ||
      type == cudaGraphNodeTypeMemset || type == cudaGraphNodeTypeEmpty ||
      type == cudaGraphNodeTypeGraph)
    return;
  bool allocates =
      type == cudaGraphNodeTypeMemAlloc || type == cudaGraphNodeTypeMemFree;
  throw Error(Status::invalid_argument,
              std::string("a guard in a graph can repeat only kernels, memsets "
                          "and copies, but its body ") +
                  (allocates ? "allocates or frees memory; give cuBLAS a "
                               "workspace with cublasSetWorkspace"
                             : "has a host function, an event or a condition"));
}

/// Makes a stage of what `fill` puts on the stream that it is given, and adds
/// the types of its nodes to `shape`.
template <class Fill>
void capture(Kit &kit, Stage stage, Shape &shape, Fill fill) {
  // After a failure the kit has no graph for this stage, and makes another.
  OwnedGraph owner =
      kit.stages[stage] ? std::move(kit.stages[stage]) : makeGraph();
  cudaGraph_t graph = owner.get();
  for (cudaGraphNode_t node : nodesOf(graph))
    check(cudaGraphDestroyNode(node), "clear a graph");
  Stream stream = kit.stream(Kit::Capturing);
  check(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0,
                                      cudaStreamCaptureModeRelaxed),
        "begin a capture");
  auto end = [&] {
    cudaError_t result = cudaStreamEndCapture(stream, &graph);
    // CUDA frees the graph of a capture that was invalidated.
    if (result != cudaSuccess)
      graph = owner.release();
    return result;
  };
  try {
    fill(stream);
  } catch (...) {
    succeeded(end());
    throw;
  }
  check(end(), "capture the guarded work");
  for (cudaGraphNode_t node : nodesOf(owner.get())) {
    check(cudaGraphNodeGetType(node, &shape.emplace_back()), "read a graph");
    checkType(shape.back());
  }
  shape.push_back(cudaGraphNodeTypeCount);
  kit.stages[stage] = std::move(owner);
}

Shape captureStages(Replicas &replicas) {
  Kit &kit = replicas.kit();
  Progress *progress = replicas.progress();
  Shape shape;
  capture(kit, Begin, shape, [&](Stream stream) {
    replicas.begin(stream);
    replicas.recordInputs(stream);
  });
  capture(kit, Attempt, shape,
          [&](Stream stream) { replicas.runAndCompare(stream); });
  capture(kit, Vote, shape, [&](Stream stream) {
    replicas.vote(stream);
    replicas.rollBackIf(&progress->attempt.undecided, stream);
  });
  capture(kit, End, shape, [&](Stream stream) {
    replicas.verifyInputs(stream);
    if (replicas.watchesInputs())
      replicas.rollBackIf(&progress->damage, stream);
  });
  return shape;
}

/// The launch of a kernel that sets a condition.
class Deciding {
public:
  Deciding(const Scheme &scheme, const Options &options, const Skeleton &graph)
      : decision{scheme.progress(), options.mode == Mode::tmr,
                 options.overlap,   unsigned(options.max_retries),
                 graph.needsVote,   graph.again} {}

  cudaKernelNodeParams by(const void *kernel) {
    return {const_cast<void *>(kernel), 1, 1, 0, &argument, nullptr};
  }

private:
  Decision decision;
  void *argument = &decision;
};

/// Adds nodes to a graph, each after the one before.
struct Chain {
  cudaGraph_t graph;
  Nodes last = {};

  cudaGraphNode_t addChild(const OwnedGraph &child) {
    cudaGraphNode_t node = nullptr;
    check(cudaGraphAddChildGraphNode(&node, graph, last.data(), last.size(),
                                     child.get()),
          "add a child graph");
    return (last = {node}).back();
  }

  cudaGraphNode_t addKernel(const cudaKernelNodeParams &launch) {
    cudaGraphNode_t node = nullptr;
    check(
        cudaGraphAddKernelNode(&node, graph, last.data(), last.size(), &launch),
        "add a kernel to a graph");
    return (last = {node}).back();
  }

  cudaGraphConditionalHandle makeCondition(bool atFirst) const {
    cudaGraphConditionalHandle handle = 0;
    check(cudaGraphConditionalHandleCreate(&handle, graph, atFirst,
                                           cudaGraphCondAssignDefault),
          "create a graph condition");
    return handle;
  }

  /// Returns the new node's body.
  Chain addConditional(cudaGraphConditionalNodeType type,
                       cudaGraphConditionalHandle condition) {
    cudaGraphNodeParams how = {};
    how.type = cudaGraphNodeTypeConditional;
    how.conditional.handle = condition;
    how.conditional.type = type;
    how.conditional.size = 1;
    cudaGraphNode_t node = nullptr;
    check(
        cudaGraphAddNode(&node, graph, last.data(), nullptr, last.size(), &how),
        "add a conditional graph node");
    last = {node};
    return {how.conditional.phGraph_out[0]};
  }
};

/// Adds one attempt, which sets `made.again`.
void addAttempt(Chain &chain, Scheme &scheme, const Options &options,
                Skeleton &made) {
  const OwnedGraph *stages = scheme.kit().stages;
  made.needsVote = chain.makeCondition(false);
  Deciding deciding(scheme, options, made);
  made.stages[Attempt] = chain.addChild(stages[Attempt]);
  made.onVote = chain.addKernel(deciding.by(kernels::decideOnVote()));
  made.stages[Vote] = chain.addConditional(cudaGraphCondTypeIf, made.needsVote)
                          .addChild(stages[Vote]);
  made.onRetry = chain.addKernel(deciding.by(kernels::decideOnRetry()));
}

Skeleton assemble(Chain &outer, Replicas &replicas, const Options &options) {
  const OwnedGraph *stages = replicas.kit().stages;
  Skeleton made;
  made.stages[Begin] = outer.addChild(stages[Begin]);
  made.again = outer.makeCondition(true);
  Chain loop = outer.addConditional(cudaGraphCondTypeWhile, made.again);
  addAttempt(loop, replicas, options, made);
  made.stages[End] = outer.addChild(stages[End]);
  return made;
}

/// Returns false if CUDA finds that the stages do not fit.
bool update(const Executable &old, Replicas &replicas, const Options &options) {
  Deciding deciding(replicas, options, old.skeleton);
  auto setKernel = [&](cudaGraphNode_t node, const void *kernel) {
    cudaKernelNodeParams launch = deciding.by(kernel);
    return succeeded(
        cudaGraphExecKernelNodeSetParams(old.instance.get(), node, &launch));
  };
  for (Stage stage : {Begin, Attempt, Vote, End})
    if (!succeeded(cudaGraphExecChildGraphNodeSetParams(
            old.instance.get(), old.skeleton.stages[stage],
            replicas.kit().stages[stage].get())))
      return false;
  return setKernel(old.skeleton.onVote, kernels::decideOnVote()) &&
         setKernel(old.skeleton.onRetry, kernels::decideOnRetry());
}

Executable instantiate(Shape shape, Replicas &replicas,
                       const Options &options) {
  OwnedGraph graph = makeGraph();
  Chain chain = {graph.get()};
  Skeleton skeleton = assemble(chain, replicas, options);
  cudaGraphExec_t instance = nullptr;
  check(cudaGraphInstantiate(&instance, graph.get(), 0),
        "instantiate the graph");
  return {std::move(shape), skeleton, std::move(graph),
          OwnedExecutable(instance)};
}

} // namespace

Frontier::Frontier(Stream stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  const cudaGraphNode_t *nodeArray = nullptr;
  const cudaGraphEdgeData *edgeArray = nullptr;
  size_t count = 0;
  check(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &nodeArray,
                                 &edgeArray, &count),
        "query the capture");
  if (status != cudaStreamCaptureStatusActive)
    check(cudaErrorStreamCaptureInvalidated, "go on capturing");
  nodes.assign(nodeArray, nodeArray + count);
}

void Frontier::restore(Stream stream) {
  check(cudaStreamUpdateCaptureDependencies(stream, nodes.data(), nullptr,
                                            nodes.size(),
                                            cudaStreamSetCaptureDependencies),
        "continue the capture");
}

void appendToCapture(Replicas &replicas, const Options &options) {
  captureStages(replicas);
  Frontier frontier(options.stream);
  Chain chain = {frontier.graph, frontier.nodes};
  assemble(chain, replicas, options);
  frontier.nodes = chain.last;
  frontier.restore(options.stream);
}

void appendToCapture(Logged &logged, const Options &options) {
  auto captureStep = [&](Stage stage, void (Logged::*step)(Stream)) {
    Shape shape;
    capture(logged.kit(), stage, shape,
            [&](Stream stream) { (logged.*step)(stream); });
  };
  Skeleton made;
  auto attempt = [&](Chain &chain) {
    captureStep(Attempt, &Logged::runAndCompare);
    captureStep(Vote, &Logged::vote);
    addAttempt(chain, logged, options, made);
  };
  Frontier frontier(options.stream);
  Chain outer = {frontier.graph, frontier.nodes};
  captureStep(Begin, &Logged::begin);
  outer.addChild(logged.kit().stages[Begin]);
  made.again = outer.makeCondition(false);
  attempt(outer);
  logged.rollBack(options.stream);
  Chain loop = outer.addConditional(cudaGraphCondTypeWhile, made.again);
  attempt(loop);
  frontier.nodes = outer.last;
  frontier.restore(options.stream);
}

void launchAsGraph(Replicas &replicas, const Options &options) {
  Shape shape = captureStages(replicas);
  // They are in order of their last use. CUDA frees one that is destroyed in
  // flight when it has ended.
  std::vector<Executable> &kept = replicas.kit().executables;
  auto found = std::find_if(kept.begin(), kept.end(), [&](const Executable &e) {
    return e.shape == shape && update(e, replicas, options);
  });
  if (found != kept.end()) {
    std::rotate(found, found + 1, kept.end());
  } else {
    if (kept.size() == MaxExecutables)
      kept.erase(kept.begin());
    kept.push_back(instantiate(std::move(shape), replicas, options));
  }
  check(cudaGraphLaunch(kept.back().instance.get(), options.stream),
        "launch the graph");
}

} // namespace ckpt::gpu::detail
