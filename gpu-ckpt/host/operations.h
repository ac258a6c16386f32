// When work runs. By default it runs at once, in the thread that submits it. In
// strict mode it waits in a queue, from which a thread that must wait takes any
// operation that CUDA would let run, at random. So does a thread that submits
// work, now and then, and a thread of the executor's once the program has been
// quiet for a while. One operation runs at a time.
#ifndef CKPT_GPU_HOST_OPERATIONS_H
#define CKPT_GPU_HOST_OPERATIONS_H

#include <functional>
#include <memory>
#include <vector>

namespace ckpt::host {

using Work = std::function<void()>;

struct Operation;
/// A null ticket stands for work that has ended.
using Ticket = std::shared_ptr<Operation>;
using Tickets = std::vector<Ticket>;

/// Queues \p work behind \p earlier. Work that \p mayBlock is the program's own
/// code, which may wait for the thread that submits it.
Ticket enqueue(Work work, Tickets earlier, bool mayBlock);

/// Runs a few operations, or none.
void advanceAtRandom();

/// Runs one operation if there is any, and returns whether \p ticket has ended.
bool poll(const Ticket &ticket);
void waitFor(const Tickets &tickets);

} // namespace ckpt::host

#endif
