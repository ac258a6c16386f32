// The hooks for MPI's buffers.
//
// A program may not touch a buffer until its transfer is complete, so a
// nonblocking call is traced as if it did all its work at once. A message can
// be shorter than its buffer, so receiving leaves the old labels in place.

#include "trace/tracer.h"

#include <optional>

// A handle is an int in some MPIs and a pointer in others, and this passes
// both.
extern "C" {
[[gnu::weak]] int PMPI_Type_size(uintptr_t type, int *size);
[[gnu::weak]] int PMPI_Type_get_extent(uintptr_t type, intptr_t *lowest,
                                       intptr_t *extent);
[[gnu::weak]] int PMPI_Type_get_true_extent(uintptr_t type, intptr_t *lowest,
                                            intptr_t *extent);
}

using namespace ckpt::trace;

namespace {

struct Message {
  /// The part of the buffer's object from the message's first byte to its last.
  Range bytes;
  bool hasGaps;
};

/// Returns nothing if the message has no bytes in a private object.
std::optional<Message> locate(const Memory &memory, uintptr_t buffer, int count,
                              uintptr_t type) {
  const Object *object = memory.objectAt(buffer);
  // A type may reach backwards, even from the end of its object.
  if (!object)
    object = memory.objectAt(buffer - 1);
  if (!object || count <= 0)
    return std::nullopt;
  int size;
  intptr_t unused, stride, lowest, extent;
  if (!PMPI_Type_size || PMPI_Type_size(type, &size) != 0 ||
      PMPI_Type_get_extent(type, &unused, &stride) != 0 ||
      PMPI_Type_get_true_extent(type, &lowest, &extent) != 0)
    return Message{*object, true};
  intptr_t last = (count - 1) * stride;
  uintptr_t begin = buffer + lowest + std::min<intptr_t>(last, 0);
  uintptr_t end = buffer + lowest + extent + std::max<intptr_t>(last, 0);
  bool hasGaps = end - begin != uint64_t(count) * size;
  begin = std::clamp(begin, object->begin, object->end());
  end = std::clamp(end, begin, object->end());
  return Message{{begin, end - begin}, hasGaps};
}

} // namespace

extern "C" {

void __ckpt_trace_mpi_send(uint64_t buffer, uint64_t count, uint64_t type) {
  Turn t;
  auto message = t ? locate(t->memory, buffer, count, type) : std::nullopt;
  if (message && message->hasGaps)
    t->memory.mayRead(message->bytes);
  else if (message)
    t->memory.read(message->bytes.begin, message->bytes.size);
}

void __ckpt_trace_mpi_receive(uint64_t buffer, uint64_t count, uint64_t type) {
  Turn t;
  if (auto message = t ? locate(t->memory, buffer, count, type) : std::nullopt)
    t->memory.unwatch(message->bytes);
}

/// Whether the buffer is sent or received depends on the rank.
void __ckpt_trace_mpi_broadcast(uint64_t buffer, uint64_t count,
                                uint64_t type) {
  Turn t;
  if (auto message = t ? locate(t->memory, buffer, count, type) : std::nullopt)
    t->memory.mayRead(message->bytes);
}

void __ckpt_trace_mpi_reduce(uint64_t from, uint64_t to, uint64_t count,
                             uint64_t type) {
  __ckpt_trace_mpi_send(from, count, type);
  // MPI_IN_PLACE is an address that no private object has.
  if (Turn t; t && t->memory.isForeign(from))
    __ckpt_trace_mpi_broadcast(to, count, type);
  else
    __ckpt_trace_mpi_receive(to, count, type);
}
}
