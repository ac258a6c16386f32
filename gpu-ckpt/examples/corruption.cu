// Plants bit flips in an in-place kernel and shows what the guard makes of
// them. The count of executions lives on the host, where no rollback reaches,
// so each flip happens once, as a real soft error does.

#include "support.h"

#include <ckpt/gpu.hpp>

constexpr int Count = 1000, Victim = 617;

/// y += 2 x, with the bits in `flips` inverted in one element of the result.
__global__ void update(const float *x, float *y, unsigned flips) {
  int i = threadX();
  if (i >= Count)
    return;
  unsigned bits = __float_as_uint(y[i] + 2 * x[i]);
  y[i] = __uint_as_float(i == Victim ? bits ^ flips : bits);
}

namespace {

/// Fresh arrays, and the flips for each of the first executions on them.
class Trial {
public:
  Trial(const char *title, std::initializer_list<unsigned> flips)
      : flips(flips) {
    std::printf("\n%s\n", title);
  }

  void execute() {
    unsigned flip = executions < flips.size() ? flips[executions] : 0;
    float before = y.download()[Victim];
    update<<<linesFor(Count), Line>>>(x, y, flip);
    std::printf("  execution %zu: y[%d] %g -> %g%s\n", ++executions, Victim,
                before, y.download()[Victim], flip ? " (bit flipped)" : "");
  }

  bool executeGuarded() {
    ckpt::gpu::Report report = ckpt::gpu::guard(
        {ckpt::gpu::output<float>(y, Count)}, [&] { execute(); });
    std::printf("  guard: executions %d, elements outvoted %d, "
                "failed votes rolled back %d\n",
                int(report.executions), int(report.corrected),
                int(report.rollbacks));
    return report.ok;
  }

  bool judge() const {
    Floats result = y.download();
    bool right = result == Floats(Count, 16);
    std::printf("  y[%d] = %g: %s\n", Victim, result[Victim],
                right ? "right" : "wrong");
    return right;
  }

private:
  DeviceArray x{Floats(Count, 3)}, y{Floats(Count, 10)};
  std::vector<unsigned> flips;
  size_t executions = 0;
};

} // namespace

int main() {
  announceDevice();
  std::puts(
      "The kernel is y += 2 x, with x = 3 and y = 10: y should become 16.");

  Trial unguarded("No guard, one flip: nothing notices.", {1 << 22});
  unguarded.execute();
  unguarded.judge();

  Trial once("Guarded, one flip: a third execution outvotes it.", {1 << 22});
  bool right = once.executeGuarded() && once.judge();

  Trial twice("Guarded, two flips: three answers, so the vote fails and y "
              "rolls back.",
              {1 << 22, 1 << 21});
  right &= twice.executeGuarded() && twice.judge();
  return right ? Right : Wrong;
}
