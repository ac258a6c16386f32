// Times the rollback of one large range, all of which the region has changed,
// beside a memcpy that puts the same bytes back from a copy made by hand.

#include <ckpt/ckpt.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <vector>

namespace {

using Words = std::vector<unsigned>;

CKPT_UNTRACKED double now() {
  auto time = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double>(time).count();
}

[[gnu::noinline]] void change(Words &words) {
  for (unsigned &word : words)
    word = ~word;
}

double timeRollback(Words &words) {
  start_ckpt();
  change(words);
  double start = now();
  try_commit(false);
  return now() - start;
}

double timeCopy(Words &words, Words &saved) {
  saved = words;
  change(words);
  double start = now();
  std::memcpy(words.data(), saved.data(), words.size() * sizeof words[0]);
  return now() - start;
}

} // namespace

int main() {
  std::printf("%10s %14s %14s %7s\n", "KiB", "rollback (us)", "memcpy (us)",
              "ratio");
  for (size_t kib : {64, 1 << 10, 16 << 10, 64 << 10, 256 << 10}) {
    Words words(kib * 1024 / sizeof(unsigned));
    std::iota(words.begin(), words.end(), 0);
    const Words original = words;
    Words saved;
    double rollback = 1e9, copy = 1e9, until = now() + 0.5;
    for (int round = 0; round < 5 || now() < until; ++round) {
      rollback = std::min(rollback, timeRollback(words));
      copy = std::min(copy, timeCopy(words, saved));
    }
    if (words != original) {
      std::fprintf(stderr, "range_rollback: a rollback was wrong\n");
      return 1;
    }
    std::printf("%10zu %14.1f %14.1f %7.2f\n", kib, rollback * 1e6, copy * 1e6,
                rollback / copy);
  }
}
