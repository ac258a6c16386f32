// All that the passes know about libckpt_gpu. Compiled objects depend on this,
// so a change must raise KernelVersion.
#ifndef CKPT_GPU_ABI_H
#define CKPT_GPU_ABI_H

#include <cstddef>
#include <cstdint>

namespace ckpt::gpu::abi {

/// How elements are compared when there is a tolerance.
enum class Element : uint32_t { Bits, Float, Double, Half, BFloat16 };

/// Returns the size in bytes of a floating-point element.
constexpr uint64_t sizeOf(Element element) {
  return element == Element::Double ? 8 : element == Element::Float ? 4 : 2;
}

/// An Output with this count covers all of the allocation that its pointer lies
/// in.
constexpr uint64_t WholeAllocation = ~uint64_t(0);

struct Output {
  /// A device pointer, which may be null, or the host's handle of a __device__
  /// variable.
  const void *data;
  uint64_t count;
  uint64_t elementSize;
  Element element;
  uint32_t isVariable;
  /// Messages call the output by this name.
  const char *name;
};

/// A pointer that the kernel is given: `offset` bytes into an argument.
struct PointerSlot {
  uint32_t argument;
  uint32_t offset;
  /// How the kernel may write through it. The size is zero if it only reads.
  uint32_t elementSize;
  Element element;
  const char *name;
};

struct Kernel;

/// A launch under `#pragma redundant` or a plan.
struct Launch {
  // The kernel's stub, or the runtime's replacement for a CUDA call, fills in
  // this part.
  const Kernel *kernel;
  uint32_t grid[3], block[3];
  uint64_t sharedBytes;
  void *stream;
  void **arguments;
  /// An array of cudaLaunchAttribute.
  void *attributes;
  uint64_t attributeCount;

  // The pragma or the plan fills in the rest.
  const char *file;
  uint32_t line, isTmr;
  int64_t maxRetries;
  double tolerance; ///< Zero compares bits.
  const Output *outputs;
  uint64_t outputCount;
  const Output *inputs;
  uint64_t inputCount;
  /// If this is not zero, each written slot that no output starts at stands for
  /// its whole allocation. Otherwise it must lie in an output.
  uint32_t infersOutputs;
  /// Not zero if the clauses let replicas run on copies of the outputs.
  uint32_t canRedirect;
  /// The fraction of the work to check.
  double sample;
};

/// What a pragma leaves in __ckpt_gpu_pending for the next launch to take.
struct Request {
  /// This is __ckpt_gpu_launch. A stub calls it from here, so that a file with
  /// no pragma needs no library.
  int (*run)(const Launch *);
  Launch launch;
};

/// A step in a formula for the addresses that an instruction can touch. Each
/// is an integer of `width` bits, and a, b and c are its operands. Arithmetic
/// wraps, as LLVM's does. Where it matters, `value` has a Relation.
enum class Op : uint32_t {
  Any,      ///< Not known, but the same wherever this node is used.
  Constant, ///< `value`.
  Argument, ///< In argument `value >> 32`, at the byte that the low half gives.
  Thread,   ///< This and the next three along the axis `value`.
  Block,
  BlockSize,
  GridSize,
  /// A loop's iteration, from zero. After iteration k, the loop goes on only if
  /// a + b * k has the relation to c, which may be wider.
  Counter,
  Add,
  Multiply,
  ShiftLeft,
  Divide,
  ShiftRight,
  And,
  Or,
  Xor,
  Extremum, ///< Whichever of a and b has the relation to the other.
  Extend,
  Truncate,
  Compare, ///< Whether a has the relation to b.
  Select,  ///< a ? b : c. If a is node 0, either.
  Given,   ///< A fact: a has the relation to b, and so does the fact c hold.
};

/// A set of these bits: Less | Equal is `<=`, and Less | Greater is `!=`.
enum Relation : uint32_t { Less = 1, Equal = 2, Greater = 4, Signed = 8 };

struct Node {
  Op op;
  uint32_t width;
  uint16_t operands[4]; ///< Earlier nodes. Node 0 stands for none.
  uint64_t value;
};

/// Reads or writes through the pointer `offset` bytes into an argument.
struct Access {
  enum Kind : uint16_t {
    Read,
    Write,
    /// A write that happens at every address that its formula gives, because
    /// `given` has every condition that decides whether it runs.
    MustWrite,
  };
  uint32_t argument, offset;
  /// The node for the address, or zero if the compiler cannot tell.
  uint16_t address;
  /// The Op::Given node for the facts that hold whenever the access runs.
  uint16_t given;
  Kind kind;
  uint16_t bytes;
};

/// An instruction that writes global memory, for a bound on a kernel's log.
struct Store {
  static constexpr unsigned MaxLoops = 4;
  /// The Op::Counter node of each loop around it, and zeros after those.
  uint16_t counters[MaxLoops];
  uint16_t given;
  /// The most words that it adds to a thread's log each time.
  uint16_t words;
};

/// The pointer `offset` bytes into an argument, or other memory.
struct Source {
  enum : uint32_t { Variables = ~0U, Unknown = ~1U };
  uint32_t argument, offset;
};

/// If what a launch writes through the one overlaps what it reads through the
/// other, it may read its own writes.
struct Hazard {
  Source written, read;
};

/// A kernel's logging clone. See guard/log/abi.h.
struct Log {
  enum Trait : uint64_t {
    /// Its threads work together, so a store may show another lane's fault.
    Cooperates = 1,
    HasAtomics = 2,
    AddsFloats = 4,
  };
  /// Its handle, or null if there is none.
  const void *clone;
  uint64_t traits;
  /// The size in bytes of the smallest piece in which it logs a store.
  uint64_t narrowestPiece;
  const Store *stores;
  uint64_t storeCount;
  const Hazard *hazards;
  uint64_t hazardCount;
  /// These pair each load with each store, since a load that races with another
  /// thread's store may see it wherever the two stand.
  const Hazard *races;
  uint64_t raceCount;
};

constexpr uint64_t KernelVersion = 4;

/// Each executable and library may have a CUDA runtime of its own, which alone
/// knows its kernels and variables. These are that runtime's functions.
struct Runtime {
  /// cudaLaunchKernelExC, or under --ckpt-inject the injector's replacement.
  int (*launch)(const void *configuration, const void *handle,
                void **arguments);
  int (*getSymbolAddress)(void **address, const void *handle);
  int (*getSymbolSize)(size_t *size, const void *handle);
  /// cudaFuncGetAttributes and cudaFuncSetAttribute.
  int (*getAttributes)(void *attributes, const void *handle);
  int (*setAttribute)(const void *handle, int attribute, int value);
};

/// What the compiler knows of a kernel.
struct Kernel {
  /// These three stay where they are in all versions.
  uint64_t version;
  const void *handle; ///< As cudaLaunchKernel takes it.
  const char *name;
  Runtime runtime;

  const uint64_t *argumentSizes;
  uint64_t argumentCount;
  const PointerSlot *slots;
  uint64_t slotCount;
  /// The __device__ variables that it writes. They are outputs of each launch,
  /// since a pragma in another file cannot know of them.
  const Output *writtenVariables;
  uint64_t writtenVariableCount;
  /// Not zero if the kernel reaches its outputs only through `slots`, and does
  /// the same wherever they are. Its replicas may then run on copies.
  uint32_t canRedirect;
  /// Not zero if it writes nothing, but prints or asserts. A second execution
  /// would check nothing, and would print again.
  uint32_t onlyPrints;

  /// If a plan names the kernel: fills in the clauses of the launch, and
  /// passes it to __ckpt_gpu_launch.
  int (*planned)(Launch *launch);
  /// This is not zero if no plan names the kernel, and `planned` exists only so
  /// that `ckpt inject` can time the kernel under a guard.
  uint64_t isTimingOnly;
  /// If not null, why the compiler cannot tell all that the kernel writes.
  const char *obstacle;

  /// Null if the kernel has no formulas. Otherwise `accesses` has all that it
  /// does through its pointer arguments.
  const Node *nodes;
  uint64_t nodeCount;
  const Access *accesses;
  uint64_t accessCount;
  /// Handles of the __device__ and __constant__ variables that it reads.
  const void *const *variables;
  uint64_t variableCount;

  Log log;
};

} // namespace ckpt::gpu::abi

// Each executable and library has its own copy of these.
extern "C" {

/// Runs the launch under a guard, and calls the failure handler if that fails.
/// Returns a cudaError_t.
int __ckpt_gpu_launch(const ckpt::gpu::abi::Launch *launch);

/// Called as an object is loaded and unloaded. The references are weak unless a
/// plan names one of its kernels.
void __ckpt_gpu_add_kernel(const ckpt::gpu::abi::Kernel *kernel);
void __ckpt_gpu_remove_kernel(const ckpt::gpu::abi::Kernel *kernel);

/// Precedes a call of `function`, which launches `handle` in a way that cannot
/// be guarded. Calls the failure handler if a plan names that kernel.
void __ckpt_gpu_refuse_planned(const void *handle, const char *function);

// Under a plan, a pragma or --ckpt-inject, `__ckpt` replaces `cuda` in the
// calls of cudaLaunchKernel, cudaLaunchKernelExC, cudaLaunchCooperativeKernel
// and their _ptsz forms.
}

#endif
