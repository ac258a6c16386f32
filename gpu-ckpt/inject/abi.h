// What code built with --ckpt-inject and its runtime know of each other.
// Compiled objects depend on this, so a change must rename
// __ckpt_inject_add_kernel.
#ifndef CKPT_GPU_INJECT_ABI_H
#define CKPT_GPU_INJECT_ABI_H

// Device code is built without the C++ library.
#include <stdint.h>

namespace ckpt::inject {

struct Kernel {
  /// Handles, as cudaLaunchKernel takes them. The injectable copy has one more
  /// parameter, an Order.
  const void *plain, *injectable;
  uint64_t argumentCount;
  /// Equal for the instances of one template in several files.
  uint64_t id;
  const char *symbol;
  /// The file that was compiled, if no other can name the kernel. Else empty.
  const char *privateTo;
  /// Why its results may differ with no fault, as words that follow "because
  /// it". It is empty if they may not.
  const char *variation;
  /// The tolerance that allows for that. It is negative if none does.
  double tolerance;
  /// Not zero for a logging clone, which has the id and symbol of its kernel.
  uint64_t isLogClone;
};

/// An instruction whose result a fault can corrupt.
struct Site {
  const char *file, *operation;
  uint32_t line, bits;
  uint32_t number; ///< Unique in its module.
};

enum class Model : uint32_t {
  SingleBit,
  /// Flips two adjacent bits.
  DoubleBit,
  Random,
  Zero,
  /// Changes nothing, and only records the site.
  Harmless,
};

/// What a permanent fault is tied to.
enum class Unit : uint32_t { Lane, Multiprocessor };

/// What some threads have done.
struct Work {
  uint64_t instructions, globalBytes;
};

/// One of a kernel's executed results, whatever the order in which threads run.
struct Place {
  uint64_t launch; ///< A captured launch is one, however often it is replayed.
  uint64_t thread; ///< In the grid, counting block by block.
  uint64_t result; ///< How many the thread has computed before it.
};

/// What the device notes of a fault.
struct FaultRecord {
  uint32_t hasFired, site, unit, line, bits;
  uint64_t before, after; ///< At most 64 bits, around the damage.
  char operation[48], file[464];
};

struct Fault {
  Place place;
  uint64_t random; ///< Chooses the bits.
  /// The results that the thread has computed in earlier replays of the launch.
  uint64_t progress;
  FaultRecord record;
};

/// What one launch of an injectable copy is to do.
struct Order {
  /// The other blocks run plain code.
  uint64_t firstBlock, lastBlock;
  /// If not null, each thread adds the number of its results to its element.
  uint64_t *counts;
  Fault *faults;
  uint64_t faultCount;
  uint64_t launch;
  Model model;
  /// If this is not zero, the fault corrupts each result of its site and unit.
  uint32_t isPermanent;
  /// A copy of what that needs. The fault is in the host's memory, which is far
  /// too slow to read for each result.
  uint32_t brokenSite, brokenUnit;
  uint64_t brokenBits;
  Unit unit;
  /// If not null, each thread adds its work to its element.
  Work *work;
};

/// The state of one thread that runs instrumented code. It is on that thread's
/// stack.
struct Thread {
  /// Each result takes one from this. At zero, __ckpt_inject_strike is called.
  uint64_t countdown;
  /// How many results the thread will have computed by then.
  uint64_t goal;
  uint64_t index;
  /// The number of its lane or multiprocessor, as Order::unit says.
  uint32_t unit;
  /// Whether a permanent fault has fired in this thread.
  uint32_t hasFired;
  Work work;
  Order order;
};

} // namespace ckpt::inject

extern "C" {

void __ckpt_inject_add_kernel(const ckpt::inject::Kernel *kernel);
// __ckpt_inject_launch has the type of cudaLaunchKernelExC, and takes its place
// in the description of each kernel.

/// Whether to guard a launch as a plan would, in order to time that: 0 for no,
/// 1 for dmr and 2 for tmr.
uint32_t __ckpt_inject_rehearsal(const void *kernel);

// These run on the device.
uint32_t __ckpt_inject_is_chosen(const ckpt::inject::Order *order);
void __ckpt_inject_begin(ckpt::inject::Thread *self,
                         const ckpt::inject::Order *order);
void __ckpt_inject_strike(ckpt::inject::Thread *self,
                          const ckpt::inject::Site *site, uint8_t *value);
void __ckpt_inject_end(ckpt::inject::Thread *self);
}

#endif
