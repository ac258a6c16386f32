// Times histories, preserved ranges and parallel regions, each beside its rival
// in the same run. benchmarks/histories builds and runs this.

#include <ckpt/history.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <valgrind/callgrind.h>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

/// Under Callgrind, each timed stretch is counted instead, in a dump of its
/// own.
class Timer {
public:
  CKPT_UNTRACKED void start() {
    CALLGRIND_ZERO_STATS;
    began = Clock::now();
  }
  CKPT_UNTRACKED void stop(const char *name) {
    times.push_back(
        std::chrono::duration<double>(Clock::now() - began).count());
    CALLGRIND_DUMP_STATS_AT(name);
  }
  double median() {
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  }

private:
  Clock::time_point began;
  std::vector<double> times;
};

int rounds() { return RUNNING_ON_VALGRIND ? 12 : 301; }

uint32_t next(uint32_t &seed) {
  return (seed = seed * 1664525 + 1013904223) >> 8;
}

struct Particle {
  float x, y, vx, vy;
};
std::vector<Particle> particles(400);
std::vector<double> field(32768, 1);
std::vector<int> keys(3000);
std::map<uint32_t, std::string> names;
std::vector<long> table(1 << 16);
uint32_t seed = 1;

bool movesParticles(void *) {
  for (Particle &p : particles)
    for (size_t i = 0; i != 32; ++i) {
      const Particle &other =
          particles[(&p - particles.data() + i * 11 + 1) % 400];
      float dx = other.x - p.x + 1, dy = other.y - p.y - 1;
      float pull = 0.01F / (1 + dx * dx + dy * dy);
      p.vx += pull * dx, p.vy += pull * dy;
    }
  for (Particle &p : particles)
    p.x += p.vx, p.y += p.vy;
  return true;
}

bool sortsKeys(void *) {
  for (int &key : keys)
    key = int(next(seed));
  std::sort(keys.begin(), keys.end());
  return true;
}

bool editsMap(void *) {
  for (int i = 0; i != 100; ++i) {
    names[next(seed) % 4096].assign(next(seed) % 40, 'n');
    names.erase(next(seed) % 4096);
  }
  return true;
}

bool scatters(void *) {
  for (int i = 0; i != 2000; ++i)
    ++table[next(seed) % table.size()];
  return true;
}

bool sweepsField(void *) {
  for (double &value : field)
    value = value * 0.999 + 0.5;
  return true;
}

void timeSteps(const std::string &name, bool (*step)(void *)) {
  ckpt_history *history = ckpt_history_create();
  ckpt_history_set_limits(history, 8, SIZE_MAX);
  Timer commit, record, rollback, undo, redo;
  const std::string labels[] = {name + " commit", name + " record",
                                name + " rollback", name + " undo",
                                name + " redo"};
  for (int round = 0; round != rounds(); ++round) {
    record.start();
    ckpt_record(history, step, nullptr);
    record.stop(labels[1].c_str());
    undo.start();
    ckpt_undo(history, 1);
    undo.stop(labels[3].c_str());
    redo.start();
    ckpt_redo(history, 1);
    redo.stop(labels[4].c_str());
    // These steps are never undone again, so the other regions may come
    // between.
    commit.start();
    start_ckpt();
    step(nullptr);
    try_commit(seed != 0);
    commit.stop(labels[0].c_str());
    start_ckpt();
    step(nullptr);
    rollback.start();
    try_commit(seed == 0);
    rollback.stop(labels[2].c_str());
  }
  std::printf(
      "%-10s record %.2f  undo %.2f  redo %.2f  (%.0f us, %zu bytes a step)\n",
      name.c_str(), record.median() / commit.median(),
      undo.median() / rollback.median(), redo.median() / rollback.median(),
      commit.median() * 1e6, ckpt_history_bytes(history) / 8);
  ckpt_history_destroy(history);
}

/// The preserved fields lie between those that the region writes.
void timePreserved() {
  struct Node {
    long value, visits;
  };
  std::vector<Node> nodes(100000);
  Timer timers[4];
  const size_t counts[] = {0, 1, 1000, 100000};
  for (int round = 0; round != rounds() / 10 + 1; ++round)
    for (int i = 0; i != 4; ++i) {
      const std::string label = "preserved " + std::to_string(counts[i]);
      for (size_t node = 0; node != counts[i]; ++node)
        ckpt_preserve(&nodes[node].visits, sizeof(long));
      for (int repeat = 0; repeat != 3; ++repeat) {
        timers[i].start();
        start_ckpt();
        for (int j = 0; j != 1000; ++j)
          ++nodes[next(seed) % 2000].value;
        try_commit(seed == 0);
        timers[i].stop(label.c_str());
      }
      for (size_t node = 0; node != counts[i]; ++node)
        ckpt_unpreserve(&nodes[node].visits);
    }
  for (int i = 1; i != 4; ++i)
    std::printf("a rolled-back region with %zu preserved ranges: %.2f\n",
                counts[i], timers[i].median() / timers[0].median());
}

[[gnu::noinline]] void relax(double *to, const double *from, long side) {
#pragma omp parallel for
  for (long y = 1; y < side - 1; ++y)
    for (long at = y * side + 1; at != (y + 1) * side - 1; ++at)
      to[at] =
          (from[at - 1] + from[at + 1] + from[at - side] + from[at + side]) /
              4 +
          1;
}

/// A step relaxes one grid into the other and back, and is then rejected.
void timeStencil(long side) {
  const size_t size = side * side;
  std::vector<double> grids(2 * size, 1), saved(2 * size);
  auto step = [&] {
    relax(&grids[size], grids.data(), side);
    relax(grids.data(), &grids[size], side);
  };
  Timer region, copies;
  for (int round = 0; round != rounds() / 10 + 1; ++round) {
    region.start();
    start_ckpt();
    step();
    try_commit(seed == 0);
    region.stop("stencil region");
    copies.start();
    std::memcpy(saved.data(), grids.data(), 2 * size * sizeof(double));
    step();
    std::memcpy(grids.data(), saved.data(), 2 * size * sizeof(double));
    copies.stop("stencil memcpy");
  }
  bool isExact = std::count(grids.begin(), grids.end(), 1) == long(2 * size);
  std::printf("a rejected stencil step of side %ld: %.2f%s\n", side,
              region.median() / copies.median(), isExact ? "" : ", and WRONG");
}

} // namespace

int main() {
  timeSteps("particles", movesParticles);
  timeSteps("sort", sortsKeys);
  timeSteps("map", editsMap);
  timeSteps("scatter", scatters);
  timeSteps("sweep", sweepsField);
  timePreserved();
  // Callgrind runs one thread at a time, and would count their spinning.
  if (!RUNNING_ON_VALGRIND)
    for (long side : {256, 1024, 2048})
      timeStencil(side);
}
