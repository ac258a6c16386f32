// A pool of threads, one for each core.
#ifndef CKPT_GPU_HOST_WORKERS_H
#define CKPT_GPU_HOST_WORKERS_H

#include <functional>

namespace ckpt::host {

/// The cores that the process may use.
unsigned coreCount();

/// Calls \p task on this thread, and on as many as \p helpers others if they
/// come before that call returns. Returns when all calls have.
void runShared(unsigned helpers, const std::function<void()> &task);

} // namespace ckpt::host

#endif
