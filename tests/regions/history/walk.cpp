// A seeded random walk of records, undos, redos and forgets, on two histories at
// once. After each move, each state must equal a copy that was made earlier.
// RUN: %cxx -std=c++17 -O1 -fsanitize=address %s -o %t && %t 1 20 && %t 21 40 threaded
#include "undo.h"

#include <ckpt/ckpt.hpp>
#include <ckpt/history.hpp>

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

struct State {
  std::vector<int> numbers;
  std::map<unsigned, std::string> names;
  std::shared_ptr<std::string> shared[4];
  std::atomic<long> sum{0}, latest{0};
  std::mutex mutex;
  char bytes[300] = {};
};

/// Returns a copy of all that \p state holds, as text.
CKPT_UNTRACKED std::string describe(const State &state) {
  std::string text(state.bytes, sizeof state.bytes);
  text.append(reinterpret_cast<const char *>(state.numbers.data()),
              state.numbers.size() * sizeof(int));
  for (const auto &[key, name] : state.names)
    text += std::to_string(key) + name;
  for (const auto &shared : state.shared)
    text += shared ? *shared + std::to_string(shared.use_count()) : "-";
  return text + std::to_string(state.sum) + std::to_string(state.latest);
}

void edit(State &state, std::minstd_rand &random, int depth) {
  for (unsigned edits = 1 + random() % 6; edits != 0; --edits) {
    unsigned a = random(), b = random();
    switch (random() % 11) {
    case 0:
      state.numbers.insert(state.numbers.begin(), a % 40, int(b));
      break;
    case 1:
      state.numbers.resize(a % 100);
      state.numbers.shrink_to_fit();
      break;
    case 2:
      for (int &number : state.numbers)
        if (number % 3 == 0)
          number += int(b % 100);
      break;
    case 3:
      state.names[a % 20] += std::string(b % 30, 'n');
      break;
    case 4:
      state.names.erase(a % 20);
      break;
    case 5:
      state.shared[a % 4] = std::make_shared<std::string>(b % 50, 's');
      break;
    case 6:
      state.shared[a % 4] = state.shared[b % 4];
      break;
    case 7: {
      std::lock_guard lock(state.mutex);
      memset(state.bytes + a % 150, int(b), b % 150);
      break;
    }
    case 8:
      state.sum += a;
      state.latest = b % 3;
      break;
    default:
      try {
        ckpt::attempt([&] {
          if (depth < 2)
            edit(state, random, depth + 1);
          if (a % 3 == 0)
            throw std::runtime_error(std::string(40, 'e'));
          return b % 2 == 0;
        });
      } catch (const std::runtime_error &) {
        state.bytes[a % 300] ^= 1;
      }
    }
  }
}

class Walker {
public:
  Walker() { history.include(state); }

  void move(std::minstd_rand &random) {
    size_t count = random() % 4;
    switch (random() % 6) {
    case 0:
      CHECK(history.undo(count) == std::min(count, done));
      done -= std::min(count, done);
      break;
    case 1:
      count = std::min(count, copies.size() - 1 - done);
      CHECK(history.redo(count) == count);
      done += count;
      break;
    case 2:
      for (count = history.forget(count / 2); count != 0; --count, --done)
        copies.pop_front();
      break;
    default:
      record(random());
    }
    CHECK(history.steps() == done && describe(state) == copies[done]);
  }

private:
  void record(unsigned seed) {
    try {
      if (!history.record([&, random = std::minstd_rand(seed)]() mutable {
            edit(state, random, 0);
            if (seed % 7 == 0)
              throw std::runtime_error(std::string(40, 'x'));
            return seed % 7 != 1;
          }))
        return;
    } catch (const std::runtime_error &error) {
      CHECK(error.what() == std::string(40, 'x'));
      return;
    }
    copies.resize(++done);
    copies.push_back(describe(state));
  }

  State state;
  ckpt::History history;
  std::deque<std::string> copies = {describe(state)};
  size_t done = 0;
};

} // namespace

int main(int argc, char **argv) {
  // Counts and locks take other paths once a program has started a thread.
  if (argc > 3)
    std::thread([] {}).join();
  for (int seed = std::stoi(argv[1]); seed <= std::stoi(argv[2]); ++seed) {
    std::minstd_rand random(seed);
    Walker walkers[2];
    for (int move = 0; move != 400; ++move)
      walkers[random() % 2].move(random);
  }
}
