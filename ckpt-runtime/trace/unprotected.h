// Finds the state that a restart needs, and that nobody has protected.
//
// Each save compares the program's private memory with a snapshot from the save
// before. Whatever has changed and is not protected gets a *watch*, which is a
// label of its own. If the sweep keeps a watch, the program has used that value
// after the save, and a restart from there would not have had it.
//
// Three things change and are used, and yet need no protection: the number that
// a restore gives, the counter from which each save's number is computed, and a
// pointer to a variable that has been protected again at another address.
#ifndef CKPT_RUNTIME_TRACE_UNPROTECTED_H
#define CKPT_RUNTIME_TRACE_UNPROTECTED_H

#include "restart/base/status.h"
#include "restart/observer.h"
#include "trace/memory.h"

namespace ckpt::trace {

class Unprotected {
public:
  Unprotected(Tape &tape, Memory &memory) : tape(tape), memory(memory) {}

  void observe(const restart::Event &event);
  /// The value that has \p label is about to number a save.
  void noteVersion(Label label);

  /// One of the C library's generators of random numbers is seeded or used.
  enum Generator { Rand, Rand48, Generators };
  void noteSeed(Generator generator) { seededAt[generator] = saves; }
  void noteDraw(Generator generator) {
    needsGenerator[generator] |= seededAt[generator] < saves;
  }

  /// Says what was found. The tape must have been swept.
  void report() const;

private:
  /// Bytes of an object.
  struct Part {
    uint64_t serial, offset, size;

    bool overlaps(Part other) const {
      return serial == other.serial && offset < other.offset + other.size &&
             other.offset < offset + size;
    }
  };
  /// Watches with consecutive labels, on consecutive parts of equal size.
  struct Watches {
    Label firstLabel;
    uint32_t count;
    Part first;
    uint32_t suspect;

    Label label(uint32_t i) const { return firstLabel + i * Tape::WatchStride; }
    Part part(uint32_t i) const {
      return {first.serial, first.offset + i * first.size, first.size};
    }
  };
  /// All the watched objects that have one origin.
  struct Suspect {
    restart::String description;
    size_t size;
  };
  struct Snapshot {
    /// It is empty if there was no room for it.
    Vector<char> bytes;
    uint64_t lastSave = 0;
  };
  struct Protection {
    Range variable, object;
  };

  void noteProtections(const restart::Event &event);
  void watchChanges(int64_t version);
  void watchObject(const Object &object, int64_t versionStep);
  void watchWord(const Object &object, size_t offset, size_t size,
                 const char *before, int64_t versionStep);
  void watch(const Object &object, size_t offset, size_t size,
             unsigned watchedBytes);
  bool isProtected(uintptr_t address) const;
  uint32_t suspectFor(const Object &object);
  bool isExcused(Part part) const;

  Tape &tape;
  Memory &memory;

  /// What each open store protects.
  Map<const ckpt_store *, Vector<Protection>> protections;
  /// All of that, in order and with no overlaps, as it is at this save.
  Vector<Range> protectedRanges;
  /// The objects that became or ceased to be protected since the last save.
  Vector<Range> movedObjects;

  Map<uint64_t, Snapshot> snapshots;
  size_t snapshotBytes = 0;
  /// Whether there has been a save since the start or the last restore.
  bool hasBaseline = false;
  uint64_t saves = 0;
  int64_t lastVersion = 0;
  bool isIncomplete = false;

  Vector<Watches> watches;
  Vector<Suspect> suspects;
  Map<std::pair<const char *, const char *>, uint32_t> suspectOfOrigin;

  bool hasRestored = false;
  /// Where restores put the version's number.
  Vector<Part> restoredNumbers;
  /// The counters that numbered a save, and those that only kept pace with it.
  Vector<Part> counters, likelyCounters;

  uint64_t seededAt[Generators] = {};
  bool needsGenerator[Generators] = {};
};

} // namespace ckpt::trace

#endif
