// The streams, events and graphs that guards use again and again.
#ifndef CKPT_GPU_GUARD_KIT_H
#define CKPT_GPU_GUARD_KIT_H

#include "resources.h"

namespace ckpt::gpu::detail {

constexpr size_t StageCount = 4;

/// The nodes and conditions of a guard's graph. See schedule.h.
struct Skeleton {
  cudaGraphNode_t stages[StageCount] = {}, onVote = nullptr, onRetry = nullptr;
  cudaGraphConditionalHandle needsVote = 0, again = 0;
};

struct Executable {
  /// The types of the nodes of each stage.
  std::vector<cudaGraphNodeType> shape;
  Skeleton skeleton;
  OwnedGraph graph;
  OwnedExecutable instance;
};

/// One guard at a time has a kit. Each part is made when it is first needed.
class Kit {
public:
  enum Use { FirstCopy, SecondCopy, Capturing, Reporting, UseCount };
  Stream stream(Use use);
  /// Has the later work of one stream wait for the earlier work of another.
  void order(Stream earlier, Stream later);

  OwnedGraph stages[StageCount];
  std::vector<Executable> executables;

  /// The context that it belongs to, and the stream of its last guard.
  unsigned long long context = 0;
  Stream served = nullptr;

private:
  OwnedStream streams[UseCount];
  OwnedEvent event;
};

void giveBackKit(Kit *kit);
using BorrowedKit = Owned<Kit *, giveBackKit>;
/// Returns a kit of the current context, for a guard on \p stream.
BorrowedKit borrowKit(Stream stream);

} // namespace ckpt::gpu::detail

#endif
