#include "fit.h"

#include "../allocations.h"
#include "../error.h"
#include "../formula.h"
#include "../observer.h"
#include "../outputs.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>

namespace ckpt::gpu::detail {
namespace {

/// A log may be this large, or this many times the size of the outputs, whose
/// bytes and halves count as words if the kernel stores such. A kernel that
/// needs more stores to each address often, and copies suit it.
constexpr size_t SmallLog = 64 << 20, LogPerOutputByte = 4;
/// A graph must hold the memory for a vote, whether or not it comes to one.
constexpr size_t MaxCapturedScratch = size_t(1) << 30;
constexpr Int MaxBlocks = 1 << 30, MaxRoom = 1 << 30;

std::string_view chosenGuard() {
  const char *setting = std::getenv("CKPT_GPU_GUARD");
  std::string_view word = setting ? setting : "";
  if (!word.empty() && word != "log" && word != "copy")
    throw Error(Status::invalid_argument, "CKPT_GPU_GUARD is '" +
                                              std::string(word) +
                                              "'; give log or copy");
  return word;
}

/// Returns the words of the log that one thread can need, or MaxRoom if more.
Int roomFor(const abi::Launch &launch) {
  const abi::Log &log = launch.kernel->log;
  Int room = 0;
  for (const abi::Store &store : Items<abi::Store>{log.stores, log.storeCount})
    try {
      Evaluator evaluator(launch.kernel->nodes, launch);
      if (!evaluator.assume(store.given))
        continue;
      Int words = store.words;
      for (uint16_t counter : store.counters)
        if (counter) {
          Form number = evaluator.number(counter, false);
          Int last =
              std::clamp<Int>(evaluator.system().upper(number), 0, MaxRoom);
          words = std::min(words * (last + 1), MaxRoom);
        }
      room += words;
    } catch (const TooComplex &) {
      return MaxRoom;
    }
  return std::min(room, MaxRoom);
}

Spans reachOf(const abi::Launch &launch, const Footprint &footprint,
              abi::Source source, bool writes) {
  const abi::Kernel &kernel = *launch.kernel;
  Spans spans;
  if (source.argument == abi::Source::Unknown)
    return {{0, UINTPTR_MAX}};
  if (source.argument == abi::Source::Variables) {
    for (const abi::Output &variable : writtenVariablesOf(launch))
      spans.push_back(variableOf(launch, variable.data));
    for (size_t i = 0; !writes && i < kernel.variableCount; ++i)
      spans.push_back(variableOf(launch, kernel.variables[i]));
    return spans;
  }
  const char *pointer = pointerIn(launch, source.argument, source.offset);
  const Footprint::Reach &reach = writes ? footprint.writes : footprint.reads;
  for (auto [from, hull] : reach.hulls)
    if (from == pointer)
      spans.push_back(hull);
  if (std::count(reach.anywhereFrom.begin(), reach.anywhereFrom.end(), pointer))
    spans.push_back(allocationAround(pointer));
  return spans;
}

bool anyOverlaps(const abi::Launch &launch, const Footprint &footprint,
                 Items<abi::Hazard> hazards) {
  return std::any_of(hazards.begin(), hazards.end(), [&](abi::Hazard hazard) {
    return !common(reachOf(launch, footprint, hazard.written, true),
                   reachOf(launch, footprint, hazard.read, false))
                .empty();
  });
}

/// Covers the outputs with windows, by closing the narrowest gaps.
void setWindows(Fit &fit, const std::vector<Output> &outputs) {
  Spans spans = merged(spansOf(outputs)), gaps;
  for (size_t i = 1; i < spans.size(); ++i)
    gaps.push_back({spans[i - 1].end, spans[i].begin});
  std::sort(gaps.begin(), gaps.end(),
            [](Span a, Span b) { return a.bytes() > b.bytes(); });
  for (size_t i = log::WindowCount - 1; i < gaps.size(); ++i)
    spans.push_back(gaps[i]);
  spans = merged(spans);
  for (size_t i = 0; i < spans.size(); ++i) {
    size_t sizes = log::MaxPiece;
    for (const Output &output : outputs)
      if (output.count && spans[i].holds(output.data))
        sizes |= output.element_size;
    fit.windows[i] = {spans[i].begin, spans[i].bytes()};
    fit.elementSizes[i] = sizes & -sizes;
  }
}

/// Whether CUDA would accept the kernel's own launch. If not, that must fail as
/// it would with no clone.
bool isValid(const abi::Launch &launch, Int threads,
             const cudaFuncAttributes &plain) {
  constexpr uint32_t MaxDepth = 64, MaxRows = 65535;
  return threads > 0 && threads <= plain.maxThreadsPerBlock &&
         launch.block[2] <= MaxDepth &&
         std::max(launch.grid[1], launch.grid[2]) <= MaxRows &&
         launch.sharedBytes <= uint64_t(plain.maxDynamicSharedSizeBytes);
}

const char *obstacleInClone(const abi::Launch &launch, Fit &fit) {
  const abi::Kernel &kernel = *launch.kernel;
  cudaFuncAttributes plain = {}, clone = {};
  auto ask = [&](cudaFuncAttributes &attributes, const void *handle) {
    return succeeded(
        cudaError_t(kernel.runtime.getAttributes(&attributes, handle)));
  };
  // This loads the two, if they have not run yet.
  ObservedSetUp observed;
  // A clone that the device's compiler could not make has no BlockState.
  if (!ask(plain, kernel.handle) || !ask(clone, kernel.log.clone) ||
      clone.sharedSizeBytes < sizeof(log::BlockState))
    return "its device code has no logging clone; is it optimised?";
  Int threads = Int(launch.block[0]) * launch.block[1] * launch.block[2];
  Int blocks = Int(launch.grid[0]) * launch.grid[1] * launch.grid[2];
  if (!isValid(launch, threads, plain) || blocks > MaxBlocks)
    return "its grid, block or shared memory is too large";
  fit.threads = threads;
  fit.blocks = blocks;
  if (fit.cloneThreads() > uint32_t(clone.maxThreadsPerBlock))
    return "its logging clone needs too many registers for this block";
  if (launch.sharedBytes > uint64_t(clone.maxDynamicSharedSizeBytes) &&
      !succeeded(cudaError_t(kernel.runtime.setAttribute(
          kernel.log.clone, cudaFuncAttributeMaxDynamicSharedMemorySize,
          int(launch.sharedBytes)))))
    return "its logging clone needs too much shared memory";
  return nullptr;
}

/// Another device's memory may have no atomics.
bool canLog(const Output &output, int device) {
  std::optional<Allocation> allocation = allocationOf(output.data);
  return (!allocation || allocation->device == device) &&
         uintptr_t(endOf(output)) >> log::Header::AddressBits == 0;
}

/// A byte or a half is exchanged and undone by atomics on its whole word. They
/// leave the other bytes alone, but compute-sanitizer takes them for an overrun
/// if the allocation ends inside the word.
bool alarmsSanitizer(const Output &output) {
  if (!std::getenv("NV_SANITIZER_INJECTION_PORT_BASE"))
    return false;
  std::optional<Allocation> allocation = allocationOf(output.data);
  uintptr_t end = allocation ? allocation->span.end : uintptr_t(endOf(output));
  return uintptr_t(endOf(output)) > end - end % sizeof(uint32_t);
}

/// Fills in `fit`, or returns why the launch cannot be logged.
const char *obstacleTo(const abi::Launch &launch, const Extents &extents,
                       bool isCaptured, Fit &fit) {
  const abi::Log &log = launch.kernel->log;
  if (!log.clone)
    return "its kernel has no logging clone; -Rpass-missed=ckpt-log says why";
  if (launch.attributeCount)
    return "it has launch attributes";
  if (launch.tolerance > 0 && !(log.traits & abi::Log::AddsFloats))
    return "it has a tolerance, and signatures are exact";
  int device = currentDevice();
  if (!std::all_of(extents.outputs.begin(), extents.outputs.end(),
                   [=](const Output &o) { return canLog(o, device); }))
    return "an output is not in the current device's memory";
  if (log.narrowestPiece < sizeof(uint32_t) &&
      std::any_of(extents.outputs.begin(), extents.outputs.end(),
                  alarmsSanitizer))
    return "it runs under compute-sanitizer, and may store to the last bytes "
           "of an allocation whose size is not a multiple of 4";
  if (const char *obstacle = obstacleInClone(launch, fit))
    return obstacle;

  fit.canRunDry =
      !anyOverlaps(launch, extents.footprint, {log.hazards, log.hazardCount});
  fit.mayRace =
      anyOverlaps(launch, extents.footprint, {log.races, log.raceCount});
  if (!fit.canRunDry && log.traits & abi::Log::HasAtomics)
    return "it has atomics, and may read what it has written";
  fit.room = roomFor(launch);
  setWindows(fit, extents.outputs);
  size_t piecesPerWord =
      std::max<size_t>(sizeof(uint32_t) / log.narrowestPiece, 1);
  size_t most = std::max(SmallLog, LogPerOutputByte * piecesPerWord *
                                       bytesIn(spansOf(extents.outputs)));
  if (fit.logWords() / log::EntryWords >> log::Summary::EntryBits ||
      fit.logBytes() > most)
    return "its log could be much larger than its outputs";
  if (isCaptured && Voters * fit.logBytes() + fit.slotCount() * sizeof(Slot) >
                        MaxCapturedScratch)
    return "it is captured, and a vote on its logs could need over 1 GiB";
  return nullptr;
}

} // namespace

size_t Fit::slotCount() const {
  // This is room for stores outside the windows, too.
  constexpr size_t Spare = 256;
  size_t words = 0;
  for (log::Window window : windows)
    words += window.bytes / sizeof(Slot::chosen);
  words = std::min(words, logWords() / log::EntryWords * blocks * 2);
  return words + words / 2 + Spare;
}

void allowCopies(const abi::Launch &launch, const char *reason) {
  if (chosenGuard() == "log")
    throw Error(Status::invalid_argument,
                std::string("CKPT_GPU_GUARD is 'log', but this launch cannot "
                            "be logged, because ") +
                    reason);
  if (!launch.kernel->log.clone)
    return;
  static std::mutex mutex;
  static auto *warned = new std::set<const abi::Kernel *>;
  std::lock_guard lock(mutex);
  if (warned->insert(launch.kernel).second)
    std::fprintf(stderr,
                 "ckpt: %s:%u: warning: kernel '%s' is guarded by copies and "
                 "not by its log, because %s\n",
                 launch.file, launch.line, launch.kernel->name, reason);
}

std::optional<Fit> fitOf(const abi::Launch &launch, const Extents &extents,
                         bool isCaptured) {
  if (chosenGuard() == "copy")
    return std::nullopt;
  Fit fit = {};
  const char *obstacle = obstacleTo(launch, extents, isCaptured, fit);
  if (!obstacle)
    return fit;
  allowCopies(launch, obstacle);
  return std::nullopt;
}

} // namespace ckpt::gpu::detail
