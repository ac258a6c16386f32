// Guards for GPU work: back up its outputs, run it redundantly, vote, and on a
// failed vote roll back and run again. Needs C++17 and no CUDA header.
//
//   auto report = ckpt::gpu::guard({ckpt::gpu::output(y, n)},
//                                  [&] { axpy<<<grid, block>>>(n, a, x, y); });
//   if (!report.ok)
//     std::puts(report.message.c_str());
#ifndef CKPT_GPU_HPP
#define CKPT_GPU_HPP

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

struct CUstream_st;
struct float2;
struct float3;
struct float4;
struct double2;
struct double3;
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

#pragma GCC visibility push(default)
namespace ckpt::gpu {

using Stream = CUstream_st *; ///< cudaStream_t

enum class Mode {
  dmr, ///< Two executions, and a third only if they differ.
  tmr, ///< Three executions.
};

/// Memory that the guarded work must leave as it is.
struct Input {
  const void *data = nullptr;
  size_t count = 0;
  size_t element_size = 1;
};

struct Options {
  Mode mode = Mode::dmr;
  int max_retries = 3;
  Stream stream = nullptr;
  /// Floating-point elements a and b agree if |a - b| is at most
  /// tolerance * max(|a|, |b|, tolerance_floor). Zero compares bits.
  double tolerance = 0;
  double tolerance_floor = 1;
  /// Runs the executions at the same time, on copies of the outputs. The body
  /// must reach the outputs only through Execution::redirect.
  bool overlap = false;
  const char *name = nullptr; ///< For messages and callbacks.
  /// Checksummed before and after the executions. They may overlap the outputs.
  std::vector<Input> inputs = {};
};

/// How elements are compared when there is a tolerance.
enum class Element : uint32_t { bits, float32, float64, float16, bfloat16 };

/// Memory that the guarded work may write.
struct Output {
  void *data = nullptr;
  size_t count = 0;
  size_t element_size = 1;
  Element element = Element::bits;
};

enum class Status {
  ok,
  no_majority,      ///< Every vote failed.
  invalid_argument, ///< A bad output or option, or a misused Execution.
  out_of_memory,    ///< No room for the backup.
  launch_failed,
  no_device,   ///< No driver, or no GPU.
  device_lost, ///< A sticky error. Only now are the outputs not restored.
  cuda_error,  ///< Another CUDA call failed.
  pending,     ///< A captured guard whose graph has not run yet.
  /// An input changed while the work ran. The outputs are restored, but the
  /// input cannot be.
  input_damaged,
};

struct Report {
  bool ok = false;
  uint64_t executions = 0;
  uint64_t rollbacks = 0; ///< Failed votes.
  uint64_t corrected = 0; ///< Elements outvoted in the vote that held.
  Status status = Status::pending;
  int cuda_error = 0; ///< The cudaError_t behind `status`, if there is one.
  /// What cudaGetLastError held before the guard, which had to clear it.
  int earlier_error = 0;
  std::string message; ///< Empty if ok.
};

namespace detail {
class Replicas;
struct Outcome;
} // namespace detail

/// One run of the body: where to launch, and where its outputs are.
class Execution {
public:
  Stream stream;

  /// Where this execution must access `pointer`. That is elsewhere only under
  /// Options::overlap, and only for a pointer into an output.
  template <class T> T *redirect(T *pointer) const {
    return static_cast<T *>(redirectAddress(pointer));
  }

private:
  friend class detail::Replicas;
  Execution(Stream stream, detail::Replicas &replicas, char *copy)
      : stream(stream), replicas(replicas), copy(copy) {}
  void *redirectAddress(const volatile void *pointer) const;

  detail::Replicas &replicas;
  char *copy;
};

/// The result of guard_async. It may be dropped before the work ends.
class Pending {
public:
  /// Waits for the guard's stream, and gives the report of the latest run.
  Report wait() const;
  /// The same, for a graph that was launched on another stream.
  Report wait(Stream stream) const;

  explicit Pending(std::shared_ptr<detail::Outcome> outcome)
      : outcome(std::move(outcome)) {}

private:
  std::shared_ptr<detail::Outcome> outcome;
};

/// Executions disagreed.
struct Fault {
  const char *name;   ///< The kernel, or Options::name.
  uint64_t outvoted;  ///< Elements where one execution lost to the others.
  uint64_t undecided; ///< Elements with no majority. Any means a rollback.
  /// The lowest of all those elements. It is null if the fault was stopped
  /// before it reached memory.
  const void *address;
  int device = 0;
  /// Where the outvoted work ran. Each is -1 if it is not known, or not one.
  int multiprocessor = -1, lane = -1;
  /// Whether that unit has been outvoted again and again, and may be broken.
  bool persistent = false;
};

/// A launch under `#pragma redundant` gave no trusted result.
struct Failure {
  const char *kernel;
  const char *file;
  unsigned line;
  Report report;
};

using FaultCallback = std::function<void(const Fault &)>;
using FailureHandler = std::function<void(const Failure &)>;

/// Each gives the one before, and an empty function restores the default: no
/// callback, and a handler that prints the failure and aborts. For guard_async
/// and under stream capture they run on a thread of CUDA's, where they must not
/// call CUDA or throw.
FaultCallback set_fault_callback(FaultCallback callback);
FailureHandler set_failure_handler(FailureHandler handler);

/// Totals over all guards of this process.
struct Counters {
  uint64_t executions, rollbacks, corrected, backup_bytes;
};
Counters counters();

/// Frees the memory that is kept for later guards. None may be running.
void release_scratch();

namespace detail {

template <class T>
constexpr Element elementOf =
    std::is_same_v<T, float> || std::is_same_v<T, float2> ||
            std::is_same_v<T, float3> || std::is_same_v<T, float4>
        ? Element::float32
    : std::is_same_v<T, double> || std::is_same_v<T, double2> ||
            std::is_same_v<T, double3>
        ? Element::float64
    : std::is_same_v<T, __half> || std::is_same_v<T, __half2> ? Element::float16
    : std::is_same_v<T, __nv_bfloat16> || std::is_same_v<T, __nv_bfloat162>
        ? Element::bfloat16
        : Element::bits;

/// Each copy of the CUDA runtime has its own last error, and a shared
/// libckpt_gpu may not use the caller's copy. So the caller's code asks.
extern "C" int ckptTakeLastCudaError() __asm__("cudaGetLastError");

struct LaunchResult {
  int cudaError = 0;
  long long returned = 0; ///< The body's own status.
};

struct Work {
  std::function<LaunchResult(const Execution &)> launch;
  /// Whether all that it launches is on Execution::stream.
  bool usesGivenStream = true;
  int earlierError = 0;
};

template <class F>
constexpr bool takesExecution = std::is_invocable_v<F &, const Execution &>;

template <class F> auto call(F &body, const Execution &execution) {
  if constexpr (takesExecution<F>)
    return body(execution);
  else
    return body();
}

template <class F> Work makeWork(F &body) {
  auto launch = [&body](const Execution &execution) {
    LaunchResult result;
    using Result = decltype(detail::call(body, execution));
    if constexpr (std::is_same_v<Result, bool>)
      result.returned = !detail::call(body, execution);
    else if constexpr (std::is_enum_v<Result> || std::is_integral_v<Result>)
      result.returned = static_cast<long long>(detail::call(body, execution));
    else
      detail::call(body, execution);
    result.cudaError = ckptTakeLastCudaError();
    return result;
  };
  return {launch, takesExecution<F>, ckptTakeLastCudaError()};
}

Report run(const std::vector<Output> &outputs, const std::vector<Input> &inputs,
           const Work &work, const Options &options);
Pending enqueue(const std::vector<Output> &outputs,
                const std::vector<Input> &inputs, const Work &work,
                const Options &options);

} // namespace detail

template <class T> Output output(T *data, size_t count) {
  static_assert(!std::is_const_v<T>, "an output is written: it is not const");
  static_assert(!std::is_void_v<T>, "give the pointer its elements' type");
  using Plain = std::remove_cv_t<std::remove_all_extents_t<T>>;
  return {const_cast<void *>(static_cast<volatile void *>(data)), count,
          sizeof(T), detail::elementOf<Plain>};
}

template <class T> Input input(const T *data, size_t count) {
  return {data, count, sizeof(T)};
}

/// Calls `body` once per execution, and returns when the outputs are settled.
///
/// A body with no parameter may launch on any stream, so the guard waits for
/// every device in use around it. One that takes `const Execution &` must
/// launch on that object's stream, and only that is waited for. It may return a
/// status: false, or an enum or integer that is not zero, is a failed launch.
/// If it throws, the outputs are restored first.
template <class F>
Report guard(const std::vector<Output> &outputs, F &&body,
             const Options &options = {}) {
  return detail::run(outputs, options.inputs, detail::makeWork(body), options);
}

/// Puts the whole guard on Options::stream, which may be capturing, and returns
/// at once: the device decides on retries. `body` is called three times before
/// this returns, to be captured.
template <class F>
Pending guard_async(const std::vector<Output> &outputs, F &&body,
                    const Options &options = {}) {
  static_assert(detail::takesExecution<F>,
                "the body of guard_async must take a const Execution & and "
                "launch on its stream");
  return detail::enqueue(outputs, options.inputs, detail::makeWork(body),
                         options);
}

} // namespace ckpt::gpu
#pragma GCC visibility pop

#endif
