#include "regions/verify/live_blocks.h"

#include <cstdlib>
#include <search.h>

namespace ckpt::rt::verify {
namespace {

struct Block {
  Range range;
  uint64_t serial;
};

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
void *tree;
uint64_t lastSerial;
__thread bool inUse __attribute__((tls_model("initial-exec")));

int compare(const void *a, const void *b) {
  uintptr_t first = static_cast<const Block *>(a)->range.begin;
  uintptr_t second = static_cast<const Block *>(b)->range.begin;
  return (first > second) - (first < second);
}

Block *find(Range range) {
  Block key{range, 0};
  void *node = tfind(&key, &tree, compare);
  return node ? *static_cast<Block **>(node) : nullptr;
}

} // namespace

LiveBlocks::LiveBlocks() : lock(mutex) { inUse = true; }
LiveBlocks::~LiveBlocks() { inUse = false; }
bool LiveBlocks::isInUse() { return inUse; }

void LiveBlocks::add(void *block, size_t size) {
  auto *entry = static_cast<Block *>(std::malloc(sizeof(Block)));
  if (!entry)
    return;
  *entry = {Range::of(block, size), ++lastSerial};
  if (!tsearch(entry, &tree, compare))
    std::free(entry);
}

void LiveBlocks::remove(void *block) {
  if (Block *entry = find(Range::of(block, 0))) {
    tdelete(entry, &tree, compare);
    std::free(entry);
  }
}

void LiveBlocks::forEach(void (*visit)(Range, uint64_t)) const {
  auto step = [](const void *node, VISIT when, void *closure) {
    const Block &block = **static_cast<Block *const *>(node);
    if (when == postorder || when == leaf)
      (*static_cast<decltype(visit) *>(closure))(block.range, block.serial);
  };
  twalk_r(tree, step, &visit);
}

uint64_t LiveBlocks::serialAt(uintptr_t address) const {
  void *node = tfind(&address, &tree, [](const void *key, const void *entry) {
    uintptr_t address = *static_cast<const uintptr_t *>(key);
    Range block = static_cast<const Block *>(entry)->range;
    return (address >= block.end) - (address < block.begin);
  });
  return node ? (*static_cast<Block **>(node))->serial : 0;
}

bool LiveBlocks::contains(Range block, uint64_t serial) const {
  const Block *entry = find(block);
  return entry && entry->serial == serial;
}

} // namespace ckpt::rt::verify
