#include "replicas.h"

#include "driver.h"
#include "observer.h"
#include "shared.h"

#include <algorithm>
#include <cassert>

namespace ckpt::gpu {

void *Execution::redirectAddress(const volatile void *pointer) const {
  return replicas.redirect(const_cast<void *>(pointer), copy);
}

namespace detail {
namespace {

constexpr unsigned Copies = 3;

LaunchResult callBody(const Work &work, const Execution &execution) {
  struct Scope {
    Scope() { ++__ckpt_gpu_bodies; }
    ~Scope() { --__ckpt_gpu_bodies; }
  } scope;
  return work.launch(execution);
}

/// Waits for each device that has a context, and makes \p current the current
/// device again.
void waitForAllDevices(int current) {
  int count = 0;
  check(cudaGetDeviceCount(&count), "count the devices");
  for (int device = 0; device < count; ++device) {
    unsigned flags = 0;
    int isActive = 0;
    if (device != current &&
        driver().getContextState(device, &flags, &isActive) == CUDA_SUCCESS &&
        isActive) {
      cudaError_t result = cudaSetDevice(device);
      result = result ? result : cudaDeviceSynchronize();
      check(cudaSetDevice(current), "choose the device");
      check(result, "finish the work on another device");
    }
  }
  check(cudaDeviceSynchronize(), "finish the work on the device");
}

} // namespace

Replicas::Replicas(const Extents &extents, const Work &work,
                   const Options &options)
    : Scheme(options.stream), work(work), options(options),
      layout(extents.outputs, extents.overwritten,
             extents.hasRows && !options.overlap ? ChunkSize : CopyAlignment),
      watched(without(extents.watched, spansOf(extents.outputs))),
      scratch(Copies * layout.copyBytes + sizeof(Progress) +
                  layout.tiles * sizeof(unsigned),
              options.stream),
      backup{copy(0), reinterpret_cast<unsigned *>(progress() + 1)},
      first(copy(1)), second(copy(2)) {
  if (!work.usesGivenStream)
    device = currentDevice();
}

char *Replicas::copy(unsigned number) const {
  assert(number <= Copies);
  return scratch.data() + number * layout.copyBytes;
}

Progress *Replicas::progress() const {
  return reinterpret_cast<Progress *>(copy(Copies));
}

Ballot Replicas::ballot(bool ofThree) const {
  return {first, ofThree ? second : nullptr, options.tolerance,
          options.tolerance_floor, &progress()->attempt};
}

unsigned Replicas::overlappedCopies() const {
  return !options.overlap ? 0 : isTmr() ? 2 : 1;
}

/// Returns the move that restores `place` for an execution.
Move Replicas::startOf(Place place) const { return {backup, {place}, 1, true}; }

/// Waits for all work if the body is not given a stream. It may then use any
/// stream of any device, and no event can order that.
void Replicas::fence() const {
  if (!work.usesGivenStream)
    waitForAllDevices(device);
}

void Replicas::begin(Stream stream) {
  fence();
  check(cudaMemsetAsync(progress(), 0, sizeof(Progress), stream),
        "clear the tally");
  Move move = {backup, {first, second}, overlappedCopies(), true};
  if (checking() != Checking::none)
    move.sum = &progress()->backupSum;
  kernels::backUp(layout, move, &progress()->packedBytes, stream);
}

void Replicas::execute(Stream stream, Place place) {
  wasRedirected.assign(layout.ranges.size(), false);
  fence();
  if (++launched == 2)
    observe(GuardEvent::repeat);
  LaunchResult result = callBody(work, Execution(stream, *this, place));
  check(cudaError_t(result.cudaError), "launch the guarded work",
        Status::launch_failed);
  if (result.returned != 0)
    throw Error(Status::launch_failed, "the guarded work returned status " +
                                           std::to_string(result.returned));
  fence();
  // Untouched copies would agree, and outvote the one real result.
  if (options.overlap && std::find(wasRedirected.begin(), wasRedirected.end(),
                                   false) != wasRedirected.end())
    throw Error(Status::invalid_argument,
                "to overlap, the body must pass every output through "
                "Execution::redirect");
}

void Replicas::executeAgain(Stream stream, Place save) {
  Move move = startOf(InPlace);
  move.save = save;
  kernels::restore(layout, move, stream);
  execute(stream, InPlace);
}

void Replicas::executeTogether(Stream stream) {
  std::vector<Stream> sideStreams = {kit().stream(Kit::FirstCopy)};
  if (isTmr())
    sideStreams.push_back(kit().stream(Kit::SecondCopy));
  for (Stream side : sideStreams)
    kit().order(stream, side);
  // Join even after a failure: scratch is freed in the order of `stream`, and a
  // capture cannot end with a stream still forked.
  std::exception_ptr failure;
  try {
    execute(stream, InPlace);
    for (size_t i = 0; i < sideStreams.size(); ++i)
      execute(sideStreams[i], i == 0 ? first : second);
  } catch (...) {
    failure = std::current_exception();
  }
  try {
    for (Stream side : sideStreams)
      kit().order(side, stream);
  } catch (const Error &) {
    if (!failure)
      throw;
  }
  if (failure)
    std::rethrow_exception(failure);
}

void Replicas::runAndCompare(Stream stream) {
  if (options.overlap) {
    executeTogether(stream);
  } else {
    execute(stream, InPlace);
    executeAgain(stream, first);
    if (isTmr())
      executeAgain(stream, second);
  }
  kernels::compare(layout, ballot(isTmr()), stream);
}

void Replicas::vote(Stream stream) {
  if (!isTmr() && options.overlap) {
    kernels::restore(layout, startOf(second), stream);
    execute(stream, second);
  } else if (!isTmr()) {
    executeAgain(stream, second);
  }
  kernels::vote(layout, ballot(true), stream);
  // Check the backup too. A stray store that hit it has missed an output, and
  // so caused this vote.
  if (checking() != Checking::none) {
    Move audit = {backup};
    audit.sum = &progress()->attempt.backupSum;
    kernels::restore(layout, audit, stream);
  }
}

void Replicas::rollBackIf(const unsigned long long *onlyIf, Stream stream) {
  Move move = {backup, {InPlace, first, second}, 1 + overlappedCopies()};
  move.onlyIf = onlyIf;
  kernels::restore(layout, move, stream);
}

void Replicas::recordInputs(Stream stream) {
  kernels::checksum(watched, &progress()->damage, false, stream);
}

void Replicas::verifyInputs(Stream stream) {
  kernels::checksum(watched, &progress()->damage, true, stream);
}

void Replicas::abandon(Stream stream) {
  // A body that threw may have left a launch error, and work still running.
  cudaGetLastError();
  fence();
  if (launched > 0)
    kernels::restore(layout, {backup, {InPlace}, 1}, stream);
  check(cudaStreamSynchronize(stream), "restore the outputs");
}

void *Replicas::redirect(void *pointer, Place copy) {
  const Range *range = layout.find(pointer);
  if (!range)
    return pointer;
  size_t offset = static_cast<char *>(pointer) - range->data;
  wasRedirected[range - layout.ranges.data()] = true;
  return copy ? copy + range->offset + offset : pointer;
}

} // namespace detail
} // namespace ckpt::gpu
