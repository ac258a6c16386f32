// A nested region in a team drops the last shared_ptr, and rolls back. Later
// copies of that pointer are undone once.
// RUN: %cxx -O1 %s -o %t && %t
#include "undo.h"

#include <memory>
#include <thread>

static std::shared_ptr<int> first, second;

int main() {
  std::thread([] {}).join();
  first = std::make_shared<int>(1);
  start_ckpt();
  CHECK_UNDONE(second, second = first);
  ckpt_share_region();
  CHECK_UNDONE(first, first.reset(); ckpt_share_region());
  second = first;
  try_commit(opaque(0));
  CHECK(first.use_count() == 1 && !second);
}
