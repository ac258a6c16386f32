// A guard that does not block. Its graph, which schedule.h describes, is
// followed by a copy of the counts to the host. A host function reports them,
// on a branch for which no later work of the stream waits.
#ifndef CKPT_GPU_GUARD_GRAPH_H
#define CKPT_GPU_GUARD_GRAPH_H

#include "log/logged.h"

#include <mutex>

namespace ckpt::gpu::detail {

/// The state of an asynchronous guard. It lives until the guard has run, or for
/// as long as the graph that captured it.
struct Outcome {
  Stream stream = nullptr;
  std::string name;
  int device = 0;
  size_t outputBytes = 0;
  Mailbox mailbox;
  std::function<void(const Report &)> onFailure;

  /// A guard that is not captured runs once, and is reported by the host
  /// function or by Pending::wait, whichever comes first.
  bool runsOnce = false;
  std::once_flag reported;

  std::mutex mutex;
  Report report;
};

/// Puts the guard on Options::stream. The arguments must have been checked. If
/// it throws, the outputs are not touched.
void enqueueGraph(const Extents &extents, const Work &work,
                  const Options &options,
                  const std::shared_ptr<Outcome> &outcome);

/// Does the same for a logged launch, whose stream must be capturing.
void enqueueGraph(Logged &logged, const Options &options,
                  const std::shared_ptr<Outcome> &outcome);

} // namespace ckpt::gpu::detail

#endif
