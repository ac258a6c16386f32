#include "graph.h"

#include "settings.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>

using namespace ckpt::host;

bool ckpt::host::isAllowedInBody(cudaGraphNodeType type) {
  return type != cudaGraphNodeTypeHost && type != cudaGraphNodeTypeMemAlloc &&
         type != cudaGraphNodeTypeMemFree &&
         type != cudaGraphNodeTypeEventRecord &&
         type != cudaGraphNodeTypeWaitEvent;
}

/// Whether \p holds is true of a node of \p graph, or of a graph in it.
template <class Graph, class Predicate>
static bool anyNode(Graph &graph, const Predicate &holds) {
  return std::any_of(graph.nodes.begin(), graph.nodes.end(), [&](auto &node) {
    return holds(node) ||
           std::any_of(node.graphs.begin(), node.graphs.end(),
                       [&](auto &inner) { return anyNode(inner, holds); });
  });
}

cudaGraphNode_t CUgraph_st::add(Task task, const cudaGraphNode_t *after,
                                size_t count) {
  static std::atomic<uint64_t> last;
  CUgraphNode_st &node = nodes.emplace_back();
  node.task = std::move(task);
  node.number = ++last;
  node.owner = this;
  for (size_t i = 0; i < count; ++i)
    node.after.push_back(after[i]->number);
  return &node;
}

cudaGraphNode_t CUgraph_st::find(uint64_t number) {
  cudaGraphNode_t found = nullptr;
  anyNode(*this, [&](CUgraphNode_st &node) {
    return (found = node.number == number ? &node : nullptr) != nullptr;
  });
  return found;
}

bool CUgraph_st::has(std::initializer_list<cudaGraphNodeType> types) const {
  return anyNode(*this, [&](const CUgraphNode_st &node) {
    return std::count(types.begin(), types.end(), node.task.type) > 0;
  });
}

bool CUgraph_st::hasValidBodies() const {
  auto isForbidden = [](const CUgraphNode_st &node) {
    return !isAllowedInBody(node.task.type);
  };
  return !anyNode(*this, [&](const CUgraphNode_st &node) {
    return node.condition &&
           std::any_of(node.graphs.begin(), node.graphs.end(),
                       [&](auto &body) { return anyNode(body, isForbidden); });
  });
}

bool CUgraph_st::hasShapeOf(const CUgraph_st &other) const {
  std::map<uint64_t, uint64_t> partner;
  auto isLike = [&](const CUgraphNode_st &a, const CUgraphNode_st &b) {
    partner[a.number] = b.number;
    return a.task.type == b.task.type &&
           std::equal(
               a.after.begin(), a.after.end(), b.after.begin(), b.after.end(),
               [&](uint64_t x, uint64_t y) { return partner[x] == y; }) &&
           std::equal(a.graphs.begin(), a.graphs.end(), b.graphs.begin(),
                      b.graphs.end(), std::mem_fn(&CUgraph_st::hasShapeOf));
  };
  return std::equal(nodes.begin(), nodes.end(), other.nodes.begin(),
                    other.nodes.end(), isLike);
}

void CUgraph_st::checkNotFreed() const {
  if (isFreed) {
    std::fputs("ckpt: a graph is used after CUDA has freed it, at the end of "
               "an invalidated capture into it\n",
               stderr);
    std::abort();
  }
  for (const CUgraphNode_st &node : nodes)
    for (const CUgraph_st &inner : node.graphs)
      inner.checkNotFreed();
}

static void runNode(const CUgraphNode_st &node) {
  if (node.task.work)
    return node.task.work();
  do {
    size_t chosen = !node.condition ? 0
                    : node.conditionType == cudaGraphCondTypeSwitch
                        ? node.condition->load()
                        : *node.condition == 0;
    if (chosen >= node.graphs.size())
      return;
    node.graphs[chosen].run();
  } while (node.conditionType == cudaGraphCondTypeWhile &&
           stickyError() == cudaSuccess);
}

void CUgraph_st::run() const {
  for (const Work &work : setUp)
    work();
  struct Pending {
    const CUgraphNode_st *node;
    size_t waitsFor;
  };
  std::list<Pending> all;
  std::multimap<uint64_t, Pending *> followers;
  std::vector<const CUgraphNode_st *> ready;
  for (const CUgraphNode_st &node : nodes) {
    all.push_back({&node, node.after.size()});
    for (uint64_t earlier : node.after)
      followers.emplace(earlier, &all.back());
    if (node.after.empty())
      ready.push_back(&node);
  }
  while (!ready.empty() && stickyError() == cudaSuccess) {
    auto chosen = ready.begin() + randomBelow(ready.size());
    const CUgraphNode_st *node = *chosen;
    ready.erase(chosen);
    runNode(*node);
    for (auto [at, end] = followers.equal_range(node->number); at != end; ++at)
      if (--at->second->waitsFor == 0)
        ready.push_back(at->second->node);
  }
}
