// What retargeted device code and the host executor know of each other.
#ifndef CKPT_GPU_HOST_ABI_H
#define CKPT_GPU_HOST_ABI_H

#include <cstddef>
#include <cstdint>

namespace ckpt::host {

constexpr uint32_t WarpSize = 32;
/// Blocks take turns at this many numbers for %smid, whatever core runs them.
constexpr uint32_t Multiprocessors = 4;
constexpr size_t MaxSharedBytes = 227 << 10;

/// A device thread's special registers.
struct Place {
  uint32_t thread[3], block[3], blockSize[3], gridSize[3];
  uint64_t dynamicSharedBytes;
  /// What a barrier of the whole grid counts in. Only a cooperative launch has
  /// one.
  void *workspace;
};

/// Runs count[0] x count[1] x count[2] threads, from \p first on.
using Entry = void (*)(void **arguments, const Place *first,
                       const uint32_t *count);

/// How the threads of a block must be run.
enum class Schedule : uint64_t {
  /// One call of the entry runs all the threads.
  Loop,
  /// Each thread needs a call, because a function that was not inlined asks for
  /// its Place.
  OneByOne,
  /// Each thread needs a fibre, because the threads wait for one another.
  Fibres,
};

struct Kernel {
  const char *name;
  Entry entry;
  Entry avx2Entry; ///< May be null.
  Schedule schedule;
  uint64_t architecture; ///< 80 for sm_80.
  uint64_t staticSharedBytes;
  uint64_t argumentCount;
  const uint64_t *argumentSizes;
};

/// What device code has in the place of a kernel that it launches.
struct Child {
  const Kernel *kernel;
  /// Where each argument lies in the launch's buffer of parameters.
  const uint64_t *offsets;
};

/// What the lanes of a warp have handed to one another.
struct Exchange {
  uint32_t lanes;
  const uint64_t *values; ///< By lane.
};

struct Tally {
  uint32_t arrived, yes;
};

/// What one of PTX's "video" instructions does to each part of a word.
struct Video {
  enum Operation : uint8_t {
    Add,
    Subtract,
    Average,
    Distance,
    Least,
    Greatest,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast
  };
  /// PTX's names for those.
  static constexpr const char *Operations[] = {
      "vadd", "vsub", "vavrg", "vabsdiff", "vmin", "vmax",
      "eq",   "ne",   "lt",    "le",       "gt",   "ge"};
  enum Ending : uint8_t { Wrap, Saturate, Sum };

  uint8_t operation, parts, isSigned;
  Ending ending;
};

/// How the coordinates of a texture or surface are read. A layer comes first.
enum class Geometry : uint32_t { Line, Plane, Volume, Lines, Planes, Cube };

/// What a surface access does outside the surface.
enum class Boundary : uint32_t { Zero, Clamp, Trap };

} // namespace ckpt::host

extern "C" {

void __ckpt_host_add_kernel(const void *handle,
                            const ckpt::host::Kernel *kernel);
void __ckpt_host_register_variable(const void *handle, void *address,
                                   size_t size);

/// While this is on, the default stream is the thread's own.
void __ckpt_host_use_thread_stream(int isOn);

const ckpt::host::Place *__ckpt_host_place();

/// These wait for other threads.
ckpt::host::Tally __ckpt_host_wait_block(bool vote);
ckpt::host::Exchange __ckpt_host_wait_warp(uint32_t mask, uint64_t value);
uint32_t __ckpt_host_wait_active();
void __ckpt_host_wait_turn();

/// Takes \p parameters, which come from malloc. \p shape has only the sizes.
/// Both functions return a cudaError_t.
int __ckpt_host_launch_child(ckpt::host::Place parent,
                             const ckpt::host::Child *child,
                             ckpt::host::Place shape, char *parameters,
                             bool isTail);
int __ckpt_host_child_error(ckpt::host::Place thread, bool clears);

/// Ends the kernel with a sticky cudaError_t.
[[noreturn]] void __ckpt_host_abort(int error);
int __ckpt_host_printf(const char *format, const char *arguments);
/// Each coordinate has the bits of a float, unless it is a layer or
/// \p areIntegers is set. Stores four channels in \p texel.
void __ckpt_host_fetch(uint64_t texture, ckpt::host::Geometry geometry,
                       bool areIntegers, const uint32_t *coordinates,
                       uint32_t *texel);
/// The first coordinate after any layer counts bytes.
void *__ckpt_host_locate(uint64_t surface, ckpt::host::Geometry geometry,
                         ckpt::host::Boundary boundary, uint32_t bytes,
                         const int32_t *coordinates);
void __ckpt_host_set_conditional(uint64_t handle, unsigned value);
}

#endif
