// The entry points that append to the undo log.

#include "regions/core/context.h"

#include <ckpt/ckpt.h>

#include <cstdlib>

using namespace ckpt;
using namespace ckpt::rt;

void bkp_memory(const void *addr, size_t size) noexcept {
  if (!isRegionOpen())
    return;
  noteFrame(CKPT_CALLER_STACK);
  __ckpt_backup(addr, size);
}

void __ckpt_backup(const void *address, size_t size) {
  context().log.backup</*IsWritten=*/false>(Range::of(address, size));
}

void __ckpt_backup_written(const void *address, size_t size) {
  context().log.backup</*IsWritten=*/true>(Range::of(address, size));
}

void __ckpt_backup_lanes(const void *address, size_t, size_t laneSize,
                         uint64_t mask) {
  for (; mask != 0; mask &= mask - 1)
    __ckpt_backup(static_cast<const char *>(address) +
                      __builtin_ctzll(mask) * laneSize,
                  laneSize);
}

void __ckpt_backup_strided(const void *address, int64_t size, int64_t count,
                           int64_t stride) {
  if (size <= 0 || count <= 0)
    return;
  stride = std::abs(stride);
  if (stride <= size)
    return __ckpt_backup(address, (count - 1) * stride + size);
  for (int64_t i = 0; i != count; ++i)
    __ckpt_backup(static_cast<const char *>(address) + i * stride, size);
}

void __ckpt_releasing() { publishToTeam(); }

void __ckpt_atomic_added(void *address, size_t size, uint64_t old,
                         uint64_t delta) {
  if (size != 0)
    context().log.recordAdded(Range::of(address, size), old, delta);
}

char *__ckpt_make_room(char *cursor) {
  __ckpt_log.cursor = cursor;
  context().log.reserve(abi::LogSlack);
  return __ckpt_log.cursor;
}

// The results of these two keep the tag of the loop's pointer.

char *__ckpt_chunk_up(char *address, size_t size) {
  Range element = Range::of(address, size);
  return address + (context().log.chunkUp(element) - element.begin);
}

char *__ckpt_chunk_down(char *address, size_t size) {
  Range element = Range::of(address, size);
  return address - (element.begin - context().log.chunkDown(element));
}

void __ckpt_trim_up(char *reached) {
  context().log.trimChunks({0, addressOf(reached)});
}

void __ckpt_trim_down(char *reached) {
  context().log.trimChunks({addressOf(reached), UINTPTR_MAX});
}
