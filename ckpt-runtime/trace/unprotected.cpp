#include "trace/unprotected.h"

#include "restart/format/variable.h"
#include "trace/messages.h"

#include <sys/mman.h>
#include <unistd.h>

namespace ckpt::trace {

using restart::Event;
using restart::format;

constexpr size_t WordSize = 8, HalfWordSize = 4;

static restart::String describe(Origin origin) {
  if (!origin.text)
    return origin.kind == Origin::Block   ? "a heap block"
           : origin.kind == Origin::Local ? "a local variable"
                                          : "a global variable";
  if (origin.kind != Origin::Block)
    return origin.text;
  if (!origin.caller)
    return format("the block allocated at %s", origin.text);
  return format("the block allocated at %s (called from %s)", origin.text,
                origin.caller);
}

/// The tracer is not told when a library is unloaded with its globals.
static bool isMapped(uintptr_t address) {
  unsigned char isResident;
  return mincore(reinterpret_cast<void *>(address - address % getpagesize()), 1,
                 &isResident) == 0;
}

template <class T> static T valueAt(const void *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

void Unprotected::noteProtections(const Event &event) {
  Vector<Protection> now;
  for (size_t i = 0; i < event.variableCount; ++i) {
    const restart::ObservedVariable &observed = event.variables[i];
    Range variable = {reinterpret_cast<uintptr_t>(observed.data),
                      observed.count * restart::sizeOf(observed.type)};
    const Object *object = memory.objectAt(variable.begin);
    now.push_back({variable, object ? Range(*object) : variable});
  }
  Vector<Protection> &before = protections[event.store];
  for (size_t i = 0; i < std::min(before.size(), now.size()); ++i)
    if (before[i].variable.begin != now[i].variable.begin ||
        before[i].variable.size != now[i].variable.size)
      movedObjects.insert(movedObjects.end(),
                          {before[i].object, now[i].object});
  before = std::move(now);

  Vector<Range> all;
  for (const auto &[store, list] : protections)
    for (const Protection &protection : list)
      all.push_back(protection.variable);
  std::sort(all.begin(), all.end(),
            [](Range a, Range b) { return a.begin < b.begin; });
  protectedRanges.clear();
  for (Range range : all) {
    if (protectedRanges.empty() || range.begin > protectedRanges.back().end())
      protectedRanges.push_back(range);
    Range &last = protectedRanges.back();
    last.size = std::max(last.end(), range.end()) - last.begin;
  }
}

bool Unprotected::isProtected(uintptr_t address) const {
  auto found =
      std::partition_point(protectedRanges.begin(), protectedRanges.end(),
                           [&](Range range) { return range.end() <= address; });
  return found != protectedRanges.end() && found->contains(address);
}

void Unprotected::observe(const Event &event) {
  if (event.kind == Event::Close) {
    protections.erase(event.store);
    return;
  }
  noteProtections(event);
  if (event.kind == Event::Save)
    return watchChanges(event.version);
  // A restart runs what lies between here and the first save, so changes made
  // there need not be lost.
  hasRestored = true;
  hasBaseline = false;
  auto address = reinterpret_cast<uintptr_t>(event.versionAddress);
  if (const Object *object = memory.objectAt(address))
    restoredNumbers.push_back(
        {object->serial, address - object->begin, sizeof(int64_t)});
  else if (address)
    restoredNumbers.push_back({});
}

void Unprotected::watchChanges(int64_t version) {
  ++saves;
  int64_t step = uint64_t(version) - std::exchange(lastVersion, version);
  memory.forEachObject(
      [&](const Object &object) { watchObject(object, step); });
  for (auto entry = snapshots.begin(); entry != snapshots.end();) {
    if (entry->second.lastSave == saves) {
      ++entry;
      continue;
    }
    snapshotBytes -= entry->second.bytes.size();
    entry = snapshots.erase(entry);
  }
  movedObjects.clear();
  hasBaseline = true;
}

void Unprotected::watchObject(const Object &object, int64_t versionStep) {
  if (object.origin.kind == Origin::Global && !isMapped(object.begin))
    return;
  Snapshot &snapshot = snapshots[object.serial];
  Vector<char> &before = snapshot.bytes;
  // A new local belongs to a call that a restart need not be inside. Any other
  // new object is compared with zeros.
  bool isNew = std::exchange(snapshot.lastSave, saves) == 0;
  bool compares = hasBaseline && (isNew ? object.origin.kind != Origin::Local
                                        : !before.empty());
  // The mask matters more, so this takes only a share of the tracer's memory.
  size_t total = snapshotBytes - before.size() + object.size;
  if (total > budget.limit / 4 || budget.used > budget.limit / 2) {
    snapshotBytes -= std::exchange(before, {}).size();
    isIncomplete = true;
    return;
  }
  snapshotBytes = total;
  before.resize(object.size);

  // A sanitizer would check a call of memcmp, and may have poisoned some bytes.
  const auto *now = reinterpret_cast<const char *>(object.begin);
  for (size_t offset = 0; offset < object.size; offset += WordSize) {
    size_t size = std::min(WordSize, object.size - offset);
    if (size == WordSize &&
        valueAt<uint64_t>(now + offset) == valueAt<uint64_t>(&before[offset]))
      continue;
    if (compares)
      watchWord(object, offset, size, &before[offset], versionStep);
    for (size_t i = offset; i < offset + size; ++i)
      before[i] = static_cast<const volatile char *>(now)[i];
  }
}

void Unprotected::watchWord(const Object &object, size_t offset, size_t size,
                            const char *before, int64_t versionStep) {
  const uintptr_t address = object.begin + offset;
  const auto *now = reinterpret_cast<const char *>(address);
  if (isProtected(address) && isProtected(address + size / 2) &&
      isProtected(address + size - 1))
    return;
  if (size == sizeof(uintptr_t))
    for (Range moved : movedObjects)
      if (valueAt<uintptr_t>(now) - moved.begin <= moved.size)
        return;

  // A value that was computed from saved elements must keep one label, or its
  // derivative would be lost. Any other is watched only where it has changed,
  // as it may be several small fields.
  for (size_t first = 0, end; first < size; first = end) {
    const Label label = memory.labelAt(address + first);
    const bool isWhole = label != NoLabel && !tape.isLoose(label);
    unsigned changed = 0, unprotected = 0;
    for (end = first; end < size && memory.labelAt(address + end) == label &&
                      (isWhole || end == first || end != HalfWordSize);
         ++end)
      if (!isProtected(address + end)) {
        unprotected |= 1 << (end - first);
        changed |= (now[end] != before[end]) << (end - first);
      }
    if (!changed)
      continue;
    watch(object, offset + first, end - first, isWhole ? unprotected : changed);
    if (saves == 2 && end - first >= sizeof(uint32_t) &&
        valueAt<uint32_t>(now + first) - valueAt<uint32_t>(before + first) ==
            uint32_t(versionStep))
      likelyCounters.push_back({object.serial, offset + first, end - first});
  }
}

/// Gives a watch to the bytes whose bits are set in \p watchedBytes.
void Unprotected::watch(const Object &object, size_t offset, size_t size,
                        unsigned watchedBytes) {
  const uintptr_t address = object.begin + offset;
  const Label label = tape.addWatch(memory.labelAt(address));
  if (label == NoLabel) {
    isIncomplete = true;
    return;
  }
  for (size_t i = 0; i < size; ++i)
    if (watchedBytes >> i & 1)
      memory.relabel(address + i, label);
  if (!watches.empty()) {
    Watches &last = watches.back();
    Part next = last.part(last.count);
    if (last.label(last.count) == label && next.serial == object.serial &&
        next.offset == offset && next.size == size) {
      ++last.count;
      return;
    }
  }
  watches.push_back(
      {label, 1, {object.serial, offset, size}, suspectFor(object)});
}

uint32_t Unprotected::suspectFor(const Object &object) {
  auto [entry, isNew] = suspectOfOrigin.try_emplace(
      {object.origin.text, object.origin.caller}, suspects.size());
  if (isNew)
    suspects.push_back({describe(object.origin), 0});
  size_t &size = suspects[entry->second].size;
  size = std::max(size, object.size);
  return entry->second;
}

void Unprotected::noteVersion(Label label) {
  if (!tape.isWatch(label))
    return;
  auto after = std::partition_point(
      watches.begin(), watches.end(),
      [&](const Watches &run) { return run.firstLabel <= label; });
  assert(after != watches.begin() && "every watch is in the list");
  const Watches &run = after[-1];
  Part counter = run.part((label - run.firstLabel) / Tape::WatchStride);
  if (std::none_of(counters.begin(), counters.end(),
                   [&](Part known) { return known.overlaps(counter); }))
    counters.push_back(counter);
}

bool Unprotected::isExcused(Part part) const {
  auto isIn = [&](const Vector<Part> &parts) {
    return std::any_of(parts.begin(), parts.end(),
                       [&](Part other) { return other.overlaps(part); });
  };
  // A program that restores, and does not ask which version it got, has no way
  // to set its counter.
  if (hasRestored && restoredNumbers.empty())
    return false;
  // The first watches come at the second save, so only a third shows a counter.
  return isIn(restoredNumbers) || isIn(saves > 2 ? counters : likelyCounters);
}

void Unprotected::report() const {
  struct Span {
    uint64_t begin = UINT64_MAX, end = 0;
  };
  Vector<Span> needed(suspects.size());
  for (const Watches &run : watches)
    for (uint32_t i = 0; i < run.count; ++i)
      if (Part part = run.part(i);
          tape.isKept(run.label(i)) && !isExcused(part)) {
        Span &span = needed[run.suspect];
        span = {std::min(span.begin, part.offset),
                std::max(span.end, part.offset + part.size)};
      }

  // A run that never restores may not be one that is meant to be restarted.
  auto *tell = hasRestored ? warn : say;
  bool hasFound = false;
  auto name = [&](const restart::String &what) {
    tell("not protected, but a restart needs it: %s", what.c_str());
    hasFound = true;
  };
  for (size_t i = 0; i < suspects.size(); ++i) {
    const auto &[description, size] = suspects[i];
    auto [begin, end] = needed[i];
    if (begin < end)
      name(size <= WordSize || end - begin == size
               ? description
               : format("%s, within bytes %" PRIu64 " to %" PRIu64 " of %zu",
                        description.c_str(), begin, end - 1, size));
  }
  if (needsGenerator[Rand])
    name("the state of rand and random");
  if (needsGenerator[Rand48])
    name("the state of drand48 and its kin");
  if (hasFound)
    say("each of those changes between saves and is used after one, so protect "
        "it or rebuild it after a restore; `ckpt validate` tests the restart");
  if (isIncomplete)
    say("CKPT_TRACE_MEMORY left no room to look for unprotected state in all "
        "of the program's memory");
}

} // namespace ckpt::trace
