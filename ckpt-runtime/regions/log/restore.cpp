// A backup may cover bytes that were only read, and those may be on a read-only
// page, so such bytes are written only if they differ. No library function does
// the copying: a sanitizer would object to a variable whose scope has ended.

#include "regions/log/restore.h"

#include "regions/log/preserved_ranges.h"
#include "support/failure.h"
#include "support/futex.h"
#include "support/keep_errno.h"

#include <csignal>
#include <iterator>
#include <pthread.h>
#include <sys/single_threaded.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace ckpt::rt {
namespace {

template <class Word> void restoreWord(uintptr_t address, const char *old) {
  auto *target = reinterpret_cast<void *>(address);
  if (load<Word>(target) != load<Word>(old))
    store(target, load<Word>(old));
}

/// Copies the lines that differ. With each line in one or two registers, that
/// is about as fast as a plain copy.
template <class Vector>
[[gnu::always_inline]] inline void restoreLinesAs(char *target, const char *old,
                                                  size_t size) {
  constexpr size_t VectorSize = sizeof(Vector);
  for (const char *end = old + size; old != end;
       old += LineSize, target += LineSize) {
    Vector was[LineSize / VectorSize], is, difference = {};
    for (size_t i = 0; i < std::size(was); ++i) {
      __builtin_memcpy(&was[i], old + i * VectorSize, VectorSize);
      __builtin_memcpy(&is, target + i * VectorSize, VectorSize);
      difference |= was[i] ^ is;
    }
    uint64_t any = 0;
    for (size_t i = 0; i < VectorSize / 8; ++i)
      any |= difference[i];
    if (any != 0)
      for (size_t i = 0; i < std::size(was); ++i)
        __builtin_memcpy(target + i * VectorSize, &was[i], VectorSize);
  }
}

#ifdef __x86_64__
[[gnu::target("avx2")]] void restoreLinesWithAvx(char *target, const char *old,
                                                 size_t size) {
  restoreLinesAs<Vector32>(target, old, size);
}

/// A range this long does not stay in the cache, so reading it costs as much
/// again as writing it.
constexpr size_t MinStreamed = size_t(32) << 20;

/// Reads a page only as far as its first difference, and writes the rest of it
/// with non-temporal stores.
[[gnu::target("avx2")]] void streamLines(char *target, const char *old,
                                         size_t size) {
  for (const char *end = old + size; old != end;) {
    size_t inPage = PageSize - reinterpret_cast<uintptr_t>(target) % PageSize;
    const char *pageEnd = old + std::min<size_t>(inPage, end - old);
    __builtin_prefetch(target + inPage);
    bool differs = false;
    for (__m256i was, is; old != pageEnd;
         old += sizeof was, target += sizeof was) {
      __builtin_prefetch(old + PageSize, 0, 2);
      __builtin_memcpy(&was, old, sizeof was);
      if (!differs) {
        __builtin_memcpy(&is, target, sizeof is);
        differs = !_mm256_testz_si256(was ^ is, was ^ is);
      }
      if (differs)
        _mm256_stream_si256(reinterpret_cast<__m256i *>(target), was);
    }
  }
  _mm_sfence();
}
#endif

void restoreLines(uintptr_t address, const char *old, size_t size) {
  auto *target = reinterpret_cast<char *>(address);
#ifdef __x86_64__
  if (size > 4 * LineSize && __builtin_cpu_supports("avx2"))
    return size < MinStreamed ? restoreLinesWithAvx(target, old, size)
                              : streamLines(target, old, size);
#endif
  restoreLinesAs<Vector16>(target, old, size);
}

/// Restores \p range in aligned pieces, so that none crosses a page or tears an
/// atomic variable.
void restoreBytes(Range range, const char *old) {
  for (uintptr_t at = range.begin; at != range.end;) {
    auto fits = [&](size_t size) {
      return at % size == 0 && range.end - at >= size;
    };
    const char *from = old + (at - range.begin);
    if (fits(LineSize)) {
      size_t size = (range.end - at) & ~(LineSize - 1);
      restoreLines(at, from, size);
      at += size;
    } else if (fits(8)) {
      restoreWord<uint64_t>(at, from);
      at += 8;
    } else if (fits(4)) {
      restoreWord<uint32_t>(at, from);
      at += 4;
    } else if (fits(2)) {
      restoreWord<uint16_t>(at, from);
      at += 2;
    } else {
      restoreWord<uint8_t>(at, from);
      at += 1;
    }
  }
}

int threadId() {
  static __thread int self __attribute__((tls_model("initial-exec")));
  if (self == 0)
    self = gettid();
  return self;
}

/// Whether \p bytes are a read-write lock that this thread holds for writing.
bool isOwnWriteLock(const void *bytes) {
  constexpr unsigned WritePhaseAndLocked = 3;
  auto state = load<pthread_rwlock_t>(bytes).__data;
  return state.__cur_writer == threadId() &&
         (state.__readers & WritePhaseAndLocked) == WritePhaseAndLocked &&
         (state.__wrphase_futex | 2) == 3 && (state.__writers_futex | 2) == 3 &&
         state.__pad2 == 0 && state.__pad3 == 0 && state.__pad4 == 0;
}

/// Whether \p bytes look like a mutex that another thread of the process holds.
bool isOthersMutex(const void *bytes) {
  auto state = load<pthread_mutex_t>(bytes).__data;
  KeepErrno keepErrno;
  return unsigned(state.__lock - 1) < 2 && state.__count <= 1 &&
         state.__nusers - 1 < 2 && unsigned(state.__kind) < 4 &&
         state.__spins == 0 && !state.__list.__prev && !state.__list.__next &&
         state.__owner != threadId() && tgkill(getpid(), state.__owner, 0) == 0;
}

/// A backup of an object may hold a mutex that the region did not use. Other
/// data may look like one, so no match changes what is restored.
///
/// If this thread locked it before the region, restoring it loses the mark of
/// any thread that has come to wait since, and the unlock would not wake that
/// thread. Once woken, it marks the mutex again.
void restoreAroundMutexes(Range range, const char *old) {
  constexpr size_t Owner = offsetof(pthread_mutex_t, __data.__owner);
  auto forEachPlace = [&](size_t size, auto visit) {
    for (uintptr_t at = abi::padToWord(range.begin); at + size <= range.end;
         at += alignof(pthread_mutex_t))
      visit(reinterpret_cast<char *>(at), old + (at - range.begin));
  };
  forEachPlace(sizeof(pthread_mutex_t), [](const char *now, const char *was) {
    static Warning warning;
    if (unsigned(load<int>(now) - 1) < 2 && load(was) == 0 &&
        load<int>(was + Owner) == 0 && isOthersMutex(now))
      warning.once("a rollback restores an object around what seems to be a "
                   "mutex that another thread holds. Hold the mutex until "
                   "after try_commit, or assign the other members one by one");
  });
  restoreBytes(range, old);
  forEachPlace(Owner + sizeof(int),
               [self = threadId()](char *now, const char *was) {
                 if (load<int>(was + Owner) == self)
                   wakeWaiters(now);
               });
}

/// Returns false only if no word of the line at \p now starts a mutex that was
/// free and is locked, and none named the thread \p self as a lock's owner.
[[gnu::always_inline]] inline bool mayHaveLock(const char *now, const char *old,
                                               int self) {
  using Ints [[gnu::vector_size(32)]] = int;
  Ints any = {}, was, is;
  for (size_t at = 0; at != LineSize; at += sizeof(Ints)) {
    __builtin_memcpy(&was, old + at, sizeof was);
    __builtin_memcpy(&is, now + at, sizeof is);
    any |= (was == self) | ((was == 0) & (is > 0) & (is < 3));
  }
  const auto words = reinterpret_cast<Vector32>(any);
  return uint32_t(words[0] | words[1] | words[2] | words[3]);
}

/// Restores lines for as long as a quick test rules out locks, and returns how
/// many bytes that was. A lock may start in one line and name its owner in the
/// next, so the last line is only tested.
template <class Vector>
[[gnu::always_inline]] inline size_t
restoreLinesUpToLockAs(char *target, const char *old, size_t size) {
  const int self = threadId();
  size_t at = 0;
  if (mayHaveLock(target, old, self))
    return 0;
  for (size_t next = LineSize;
       next != size && !mayHaveLock(target + next, old + next, self);
       at = next, next += LineSize)
    restoreLinesAs<Vector>(target + at, old + at, LineSize);
  return at;
}

#ifdef __x86_64__
[[gnu::target("avx2")]] size_t
restoreLinesUpToLockWithAvx(char *target, const char *old, size_t size) {
  return restoreLinesUpToLockAs<Vector32>(target, old, size);
}
#endif

size_t restoreLinesUpToLock(Range lines, const char *old) {
  auto *target = reinterpret_cast<char *>(lines.begin);
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return restoreLinesUpToLockWithAvx(target, old, lines.size());
#endif
  return restoreLinesUpToLockAs<Vector16>(target, old, lines.size());
}

/// Restores the start of a long range, as far as a quick test rules out locks,
/// and moves the arguments on to the rest.
void restoreUpToLock(Range &range, const char *&old) {
  const uintptr_t first = abi::padToWord(range.begin);
  if (range.end < first + 4 * LineSize)
    return;
  // This test covers the words before the first whole line.
  if (mayHaveLock(reinterpret_cast<const char *>(first),
                  old + (first - range.begin), threadId()))
    return;
  const Range lines = {(range.begin + LineSize - 1) & -LineSize,
                       range.end & -LineSize};
  const size_t done =
      restoreLinesUpToLock(lines, old + (lines.begin - range.begin));
  if (done == 0)
    return;
  restoreBytes({range.begin, lines.begin}, old);
  old += lines.begin + done - std::exchange(range.begin, lines.begin + done);
}

/// Does as restoreBytes in a program with threads, which may be waiting for the
/// locks that this thread holds. A read-write lock counts those that wait, so
/// one that was held before the region and still is must keep its bytes.
[[gnu::noinline]] void restoreAroundHeldLocks(Range range, const char *old) {
  restoreUpToLock(range, old);
  constexpr size_t Size = sizeof(pthread_rwlock_t);
  constexpr size_t Writer = offsetof(pthread_rwlock_t, __data.__cur_writer);
  int self = threadId();
  uintptr_t from = range.begin;
  auto oldAt = [&](uintptr_t at) { return old + (at - range.begin); };
  for (uintptr_t at = abi::padToWord(from); at + Size <= range.end;
       at += alignof(pthread_rwlock_t))
    if (load<int>(oldAt(at) + Writer) == self && at >= from &&
        isOwnWriteLock(oldAt(at)) &&
        isOwnWriteLock(reinterpret_cast<void *>(at))) {
      restoreAroundMutexes({from, at}, oldAt(from));
      from = at + Size;
    }
  restoreAroundMutexes({from, range.end}, oldAt(from));
}

template <class Integer> void subtractAs(uintptr_t address, uint64_t delta) {
  __atomic_fetch_sub(reinterpret_cast<Integer *>(address), Integer(delta),
                     __ATOMIC_SEQ_CST);
}

/// Undoes one record of written bytes that is not a single word, and returns
/// its start. Returns null for any other kind, or if it is partly exempt.
[[gnu::noinline]] char *restoreOther(char *end, const Hulls &exempt,
                                     Range dead) {
  Record record = Record::endingAt(end);
  unsigned tag = load(end - 8) >> abi::TagShift;
  if (tag == abi::Skip || tag == VoidTag ||
      (record.kind == Record::Bytes && dead.contains(record.range)))
    return record.start;
  if ((tag > abi::Written16 && tag <= abi::WrittenBytes) ||
      record.range.overlaps(exempt.low) || record.range.overlaps(exempt.high))
    return nullptr;
  auto *target = reinterpret_cast<char *>(record.range.begin);
  if (tag == abi::Written1) {
    *target = *record.payload;
  } else if (__libc_single_threaded) {
    copyShort(target, record.payload, record.range.size());
  } else {
    restoreAroundHeldLocks(record.range, record.payload);
  }
  return record.start;
}

/// Undoes the newest records for as long as they are of one written word that
/// \p isClear accepts, and returns the end of the rest.
template <class Predicate> char *restoreWords(char *end, Predicate isClear) {
  auto restoreAs = [&](auto word, uint64_t header) {
    uintptr_t address = header - makeHeader(0, abi::tagOf(sizeof word, true));
    if (!isClear(address, sizeof word))
      return false;
    end -= sizeof(WordRecord);
    store(reinterpret_cast<void *>(address), load<decltype(word)>(end));
    return true;
  };
  for (;;) {
    uint64_t header = load(end - 8), tag = header >> abi::TagShift;
    if (!(__builtin_expect(tag == abi::Written8, true)
              ? restoreAs(uint64_t(), header)
          : __builtin_expect(tag == abi::Written4, true)
              ? restoreAs(uint32_t(), header)
              : tag == abi::Written1 && restoreAs(uint8_t(), header)))
      return end;
  }
}

/// A word that starts a little before a hull may reach into it.
auto outside(Range hull) {
  return [begin = hull.begin - 7, size = hull.size() + 7](
             uintptr_t address, size_t) { return address - begin >= size; };
}

/// The union of two sets of addresses.
template <class Set> struct AndPreserved {
  const Set &exempt;
  const PreservedRanges &preserved;

  bool overlaps(Range range) const {
    return exempt.overlaps(range) || preserved.overlaps(range);
  }
  template <class Visitor> void forEachGap(Range range, Visitor visit) const {
    exempt.forEachGap(range,
                      [&](Range part) { preserved.forEachGap(part, visit); });
  }
};

} // namespace

void subtract(Range integer, uint64_t delta) {
  switch (integer.size()) {
  case 1:
    return subtractAs<uint8_t>(integer.begin, delta);
  case 2:
    return subtractAs<uint16_t>(integer.begin, delta);
  case 4:
    return subtractAs<uint32_t>(integer.begin, delta);
  default:
    return subtractAs<uint64_t>(integer.begin, delta);
  }
}

char *restoreWritten(char *end, const Hulls &exempt, Range dead) {
  auto isNotLow = outside(exempt.low), isNotHigh = outside(exempt.high);
  for (;;) {
    end = exempt.low.size() == 0
              ? restoreWords(end, isNotHigh)
              : restoreWords(end, [=](uintptr_t address, size_t size) {
                  return isNotLow(address, size) && isNotHigh(address, size);
                });
    char *start = startsRegion(end) ? nullptr : restoreOther(end, exempt, dead);
    if (!start)
      return end;
    end = start;
  }
}

template <class Exempt>
static void restoreRecord(const Record &record, const Exempt &exempt) {
  record.forEachRun([&](Range run, const char *old) {
    exempt.forEachGap(run, [&](Range part) {
      const char *from = old + (part.begin - run.begin);
      if (__libc_single_threaded)
        restoreBytes(part, from);
      else
        restoreAroundHeldLocks(part, from);
    });
  });
  record.forEachSum([&](Range integer, uint64_t delta) {
    if (!exempt.overlaps(integer))
      subtract(integer, delta);
  });
}

char *restoreOne(char *end, Range dead) {
  Record record = Record::endingAt(end);
  restoreRecord(record, dead);
  return record.kind == Record::Freed ? nullptr : record.start;
}

char *restore(char *end, const RangeSet &exempt) {
  Hulls hulls = exempt.hulls();
  while (!startsRegion(end = restoreWritten(end, hulls, {}))) {
    Record record = Record::endingAt(end);
    restoreRecord(record, exempt);
    end = record.start;
  }
  return end;
}

static char *restoreWrittenAround(const PreservedRanges &preserved, char *end,
                                  const Hulls &exempt, Range dead) {
  auto isNotLow = outside(exempt.low), isNotHigh = outside(exempt.high);
  auto isNotNear = outside(preserved.hull());
  for (;;) {
    end = restoreWords(end, [=, &preserved](uintptr_t address, size_t size) {
      return isNotLow(address, size) && isNotHigh(address, size) &&
             (isNotNear(address, size) || !preserved.mayHold(address, size));
    });
    if (startsRegion(end))
      return end;
    Record record = Record::endingAt(end);
    if (record.isBackup() && !record.range.overlaps(exempt.low) &&
        !record.range.overlaps(exempt.high))
      restoreRecord(record, preserved);
    else if (!restoreOther(end, exempt, dead))
      return end;
    end = record.start;
  }
}

const AroundPreserved ReplayAroundPreserved = {
    [](char *end, const RangeSet &exempt) {
      PreservedRanges::Reader preserved;
      Hulls hulls = exempt.hulls();
      while (!startsRegion(
          end = restoreWrittenAround(*preserved, end, hulls, {}))) {
        Record record = Record::endingAt(end);
        restoreRecord(record, AndPreserved<RangeSet>{exempt, *preserved});
        end = record.start;
      }
      return end;
    },
    [](char *end, const Hulls &exempt, Range dead) {
      return restoreWrittenAround(*PreservedRanges::Reader(), end, exempt,
                                  dead);
    },
    [](Range range) { return PreservedRanges::Reader()->overlaps(range); },
    [](RangeSet &set) { PreservedRanges::Reader()->addTo(set); },
};

} // namespace ckpt::rt
