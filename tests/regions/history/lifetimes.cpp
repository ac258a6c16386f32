// What a step uses may be built, or may die, outside it.
// RUN: %cxx -std=c++17 -O1 -fsanitize=address %s -o %t && %t 2>&1 | count 0
// RUN: not --crash %t last-owner 2>&1 | grep "captured by value is the last owner"
// RUN: %t shared-owner 2>&1 | grep "warning.*captured by value changes memory"
// RUN: %t exit
#include "undo.h"

#include <ckpt/history.hpp>

#include <atomic>
#include <functional>
#include <string>
#include <thread>
#include <vector>

namespace {

ckpt::History history;
std::vector<std::string> lines;
std::vector<std::shared_ptr<int>> shapes;
int drawn;

void undoesRand() {
  std::srand(1);
  const int first = std::rand(), second = std::rand(), third = std::rand();
  std::srand(1);
  for (int i = 0; i != 2; ++i)
    history.record([] { drawn = std::rand(); });
  CHECK(history.undo(2) == 2 && history.redo(2) == 2);
  CHECK(drawn == second && std::rand() == third);
  CHECK(history.undo(2) == 2 && std::rand() == first);
}

void runsCopyOfFunction() {
  std::string text(40, 'x');
  history.record(std::function<void()>(
      [text]() mutable { lines.push_back(std::move(text)); }));
  CHECK(history.undo() == 1 && lines.empty());
  CHECK(history.redo() == 1 && lines[0] == text);
  history.record([text] { lines.push_back(text); });
  CHECK(lines[1] == text);
}

void leavesPreservedBlockToProgram() {
  CKPT_PRESERVE static void *block;
  history.record([] { ckpt_preserve(block = std::malloc(8), 8); });
  history.undo();
  ckpt_unpreserve(block);
  std::free(block);
  CHECK(history.record([] { ++drawn; }) && history.undone_steps() == 0);
}

std::atomic<int> destroyed;
struct Scratch {
  std::thread::id owner = std::this_thread::get_id();
  ~Scratch() {
    CHECK(owner == std::this_thread::get_id());
    ++destroyed;
  }
};
thread_local Scratch scratch;

void destroysThreadLocalsOnTheirThread() {
  auto use = [] { return scratch.owner != std::thread::id(); };
  std::thread([=] {
    history.record([=] { return !use(); });
    history.record(use);
  }).join();
  CHECK(destroyed == 1);
  std::thread([=] { history.record(use), history.undo(); }).join();
  history.set_limits(0, 0);
  CHECK(destroyed == 1);
}

} // namespace

int main(int argc, char **argv) {
  if (argc > 1 && argv[1][0] == 'e')
    history.record([] { std::exit(0); });
  if (argc > 1 && argv[1][0] == 's') {
    auto shape = std::make_shared<int>(1);
    return !history.record([shape] { shapes.push_back(shape); });
  }
  if (argc > 1) {
    shapes.push_back(std::make_shared<int>(1));
    history.record([shape = shapes[0]] { shapes.clear(); });
    return 1;
  }
  undoesRand();
  runsCopyOfFunction();
  leavesPreservedBlockToProgram();
  destroysThreadLocalsOnTheirThread();
}
