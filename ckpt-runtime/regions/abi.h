// All that the passes know about the runtime: the layout of what inlined code
// touches, and the functions that it calls. Compiled objects depend on this and
// on the helpers that the tables of effects name. A release that changes either
// must raise CKPT_ABI and the soname, so that older objects are refused.
#ifndef CKPT_RUNTIME_REGIONS_ABI_H
#define CKPT_RUNTIME_REGIONS_ABI_H

#include <cstddef>
#include <cstdint>

/// The version of the ABI, which is part of two symbols. Each compiled file
/// refers to the second, so a runtime of another version does not link with it,
/// and the linker's message says what to do.
#define CKPT_ABI "4"
#define CKPT_LOG_SYMBOL "__ckpt_log_abi" CKPT_ABI
#define CKPT_LOAD_IMAGE_SYMBOL                                                 \
  "__ckpt_abi" CKPT_ABI "_is_needed__rebuild_all_with_one_release"

namespace ckpt::abi {

constexpr uint32_t Version = CKPT_ABI[0] - '0';

/// The state of a thread's innermost region: these flags in the low byte, and
/// above them the number of regions around it. In state zero no region is open,
/// and opening one needs the runtime.
enum State : uint64_t {
  /// No region is open, and inlined code may open one without a call.
  Idle = 1,
  /// A region is open.
  Open = 2,
  /// The region is inside another.
  Nested = 4,
  /// A busy region has state that only the runtime can clean up, such as
  /// pending actions. It must end with a call, and not on the inlined path.
  Busy = 8,
  /// The rollback of a guarded region may have to skip some bytes or to fail.
  /// So inlined code must not replay any of its records.
  Guarded = 16,
  /// The first-write filter says which bytes the region has saved.
  Filtering = 32,
  /// Regions are being counted or verified, a destructor is on trial, or the
  /// thread is in a team. So even nested regions must start with a call, and
  /// lasting effects are announced.
  Observed = 64,
};
constexpr unsigned DepthShift = 8;
constexpr uint64_t StateFlags = (1 << DepthShift) - 1;

/// The per-thread words that inlined code reads and writes.
struct Log {
  char *cursor; ///< Where the next record goes.
  char *limit;  ///< While cursor < limit, LogSlack bytes are free.
  char *base;   ///< Where the outermost region's records start.
  uint64_t state;
  uintptr_t regionStack; ///< Stack pointer at the outermost start.
  uintptr_t lowestStack; ///< No deeper frame has had a backup since then.
  /// While this equals CKPT_PRESERVED_VERSION, no bytes are preserved, so a
  /// rollback may store old values without looking at their addresses.
  uint64_t nothingKeptAt;
  /// The first-write filter, once the thread has needed it.
  char *filter;
};

/// A word that grows when there may be more CKPT_PRESERVE bytes than before.
#define CKPT_PRESERVED_VERSION "__ckpt_preserved_version"

/// One capacity check covers this many bytes of records.
constexpr size_t LogSlack = 512;

/// A record is its payload, padded to a word, and then a header word: an
/// address, with a tag in the top byte. So the log is read from newest to
/// oldest. These are the tags that inlined code knows.
constexpr unsigned TagShift = 56;
enum Tag : uint8_t {
  /// The payload is the old value of 8, 4, 1, 2 or 16 bytes that the program
  /// must write. Storing it back therefore cannot fault.
  Written8,
  Written4,
  Written1,
  Written2,
  Written16,
  /// A region's records follow. The payload is the state to return to.
  RegionStart,
  /// This replaces the RegionStart of a nested region that has committed.
  Skip,
  /// AccessedBytes + size, for a size of up to MaxShortBackup, tags old bytes
  /// that may be on a read-only page.
  AccessedBytes = Skip,
  /// WrittenBytes + size, for a size of up to MaxWritten, tags old bytes that
  /// the program must write.
  WrittenBytes = 192 - 1,
};
constexpr size_t MaxShortBackup = 128;
constexpr size_t MaxWritten = 64;

constexpr unsigned tagOf(size_t size, bool isWritten) {
  if (!isWritten || size > MaxWritten)
    return AccessedBytes + size;
  switch (size) {
  case 1:
    return Written1;
  case 2:
    return Written2;
  case 4:
    return Written4;
  case 8:
    return Written8;
  case 16:
    return Written16;
  default:
    return WrittenBytes + size;
  }
}

constexpr size_t padToWord(size_t size) { return (size + 7) & ~size_t(7); }
constexpr size_t shortRecordSize(size_t size) { return padToWord(size) + 8; }

/// The first-write filter has a shadow byte for each byte of the program, which
/// is all ones if the region need not save that byte again. It is at
///
///   filter + directory[address >> ZoneShift] + uint32_t(address)
///
/// where the directory is an array of words that ends ZoneGuard bytes before
/// `filter`. A zone is the 4 GiB of addresses that share a directory entry. The
/// shadow reads as zeros if that entry is zero, and also up to ZoneGuard bytes
/// beyond either end of a zone.
constexpr unsigned ZoneShift = 32;
constexpr size_t ZoneGuard = 1 << 16;
constexpr size_t DirectoryOffset =
    (size_t(8) << (TagShift - ZoneShift)) + ZoneGuard;

/// Pairs a function with its instrumented clone, which backs up what it writes.
struct Clone {
  void *function; ///< Null in the entry of a library's function.
  /// Null if the function is declared pure, and another entry may have its
  /// clone. If this is the function itself and that writes, it is untracked.
  void *clone;
  /// The function writes only through the arguments whose bits are set, unless
  /// WritesAnywhere is among them.
  uint64_t writtenArguments;
};
constexpr unsigned MaxTrackedArguments = 63;
constexpr uint64_t WritesAnywhere = uint64_t(1) << MaxTrackedArguments;
/// Marks an entry whose clone only keeps the trial of a destructor from calling
/// an untracked function.
constexpr uint64_t WrapsUntracked = UINT64_MAX;

/// A region calls another file's function through `target`. That is at first a
/// stub which has __ckpt_resolve fill it in. Two strings follow the slot in
/// memory: the function's name, and the source lines of the calls.
struct CallSlot {
  void *target;
  void *function;
  /// This is the entry with the function's name, if this executable or shared
  /// library has one. The linker or the loader may have chosen another
  /// definition.
  const Clone *candidate;
  /// The arguments that point to memory which no rollback restores.
  uint64_t deadArguments;
  /// If this is not zero and the function has no clone, it is believed to write
  /// nothing.
  uint64_t isDeclaredPure;
};

/// The clones that can be found by the address of their function.
struct Clones {
  const Clone *begin, *end;
  /// These point to the entries of address-taken functions. Some may be null.
  const Clone *const *takenBegin, *const *takenEnd;
  /// If not null, it is asked once about each function that is in no table.
  void *(*findInLibrary)(void *function);
};

/// The section of all entries, and that of pointers to the entries of functions
/// whose addresses are taken. A linker that collects garbage keeps such a
/// section only if live code refers to its bounds. lld applies that rule only
/// to names with this prefix, and would drop any other.
#define CKPT_CLONE_SECTION "__libc_ckpt_clones"
#define CKPT_TAKEN_SECTION "__libc_ckpt_taken"
#define CKPT_PRESERVED_SECTION "ckpt_preserved"

/// Names the Clones that an image registers as it loads. The compiler's
/// definition is weak, and spans all entries.
#define CKPT_ALL_CLONES "ckpt.all_clones"
/// Names the Clones that code registers before a look-up by address. Only a
/// closed program defines it: see image/closed_program.cpp.
#define CKPT_TAKEN_CLONES "__ckpt_taken_clones"
/// The value of findInLibrary, if the image has the support for libstdc++.
#define CKPT_LIBSTDCXX_FINDER "ckpt.find_libstdcxx_clone"

/// A cell of __ckpt_clone_cache. A cell is never reused for a second function,
/// so a reader that finds its function there may go on to load the clone.
struct CachedClone {
  void *function;
  void *clone;
};
constexpr size_t CloneCacheSize = 2048;
/// These bits of a function's address are the byte offset of its cell.
constexpr uintptr_t CloneCacheMask = (CloneCacheSize - 1) * sizeof(CachedClone);

/// Calls __ckpt_keep for each CKPT_PRESERVE global of one translation unit.
using KeepGlobals = void (*)();

/// Calls __ckpt_verify_object for each global of one translation unit.
using ListGlobals = void (*)();

/// An image is one executable or shared library. These are its tables.
struct Image {
  const Clones *clones;
  const KeepGlobals *preservedBegin, *preservedEnd;
};

/// The clone of a function in a library that ckpt did not compile. The fields
/// are offsets from the start of the table, so that loading it looks up no
/// symbol. An entry of zeros ends the table.
struct LibraryClone {
  int32_t name;
  int32_t function; ///< Or its stub, if it is in another image.
  int32_t clone;
};

/// A reference to this symbol links in the support for libstdc++.
constexpr const char *LibstdcxxAnchor = "__ckpt_libstdcxx";

/// What a function in a header does to a lock, or to a stream. Each event has
/// an address and a value.
enum class LockEvent : uint64_t {
  GuardCall,    ///< A guard's member starts, or has changed its `value` bytes.
  Owned,        ///< `value` more guards own the lock. It may be negative.
  OwnedShared,  ///< Likewise, for reading.
  Remade,       ///< The lock is constructed or destroyed.
  Signals,      ///< Another thread may now go on.
  Waits,        ///< This thread waits for another.
  Acquired,     ///< The thread took `value` permits of the semaphore.
  Released,     ///< The thread adds `value` permits to the semaphore.
  Registered,   ///< The stop_callback was registered, unless `value` is zero.
  Unregistered, ///< The stop_callback is unregistered.
  RanCallbacks, ///< A stop is requested, which runs other threads' callbacks.
  Swaps,        ///< The locked word of an atomic<shared_ptr> becomes `value`.
  Reads, ///< Inlined code reads from this FILE, or from stdin if it is null.
};

/// A function of up to three integer or pointer arguments, such as free.
using Callback = void (*)(uintptr_t, uintptr_t, uintptr_t);

} // namespace ckpt::abi

extern "C" {

extern __thread ckpt::abi::Log __ckpt_log asm(CKPT_LOG_SYMBOL)
    __attribute__((tls_model("initial-exec")));

extern ckpt::abi::CachedClone __ckpt_clone_cache[ckpt::abi::CloneCacheSize];

/// These open and close a region in code that is not itself tracked. The
/// rollback leaves alone the frames below its caller, and below \p stackAtStart
/// if that is not null.
void __ckpt_begin();
/// Does as __ckpt_begin for the function whose stack pointer is \p stack.
void __ckpt_begin_at(void *stack);
void __ckpt_commit();
void __ckpt_rollback(void *stackAtStart);
/// These open and close a region in code that already runs in one.
void __ckpt_begin_nested();
void __ckpt_commit_nested();
void __ckpt_rollback_nested(void *stackAtStart);
/// These two rollbacks take the region's source \p lines, for a message.
void __ckpt_rollback_at(void *stackAtStart, const char *lines);
void __ckpt_rollback_nested_at(void *stackAtStart, const char *lines);
/// Undoes the record that ends at \p end for an inlined rollback, but writes no
/// frame below \p stack. Returns the record's start. If the runtime must finish
/// the rollback, it leaves the cursor at \p end and returns null.
char *__ckpt_undo_record(char *end, void *stack);
/// Exempts a range from the rollback that follows, which must be a call.
void __ckpt_keep(const void *address, size_t size);
/// Aborts with a message, since the rollback that follows would leave an object
/// half initialised.
void __ckpt_refuse_in_initializer(const char *file, int line);

void __ckpt_backup(const void *address, size_t size);
/// Backs up bytes that the program must write, which a rollback can therefore
/// store back without comparing.
void __ckpt_backup_written(const void *address, size_t size);
/// Backs up each \p laneSize bytes whose bit is set in \p mask. They all lie
/// within \p size bytes of \p address.
void __ckpt_backup_lanes(const void *address, size_t size, size_t laneSize,
                         uint64_t mask);
/// Backs up \p count runs of \p size bytes, whose starts are \p stride bytes
/// apart. The sign of the stride is ignored.
void __ckpt_backup_strided(const void *address, int64_t size, int64_t count,
                           int64_t stride);
/// Says that the thread is about to let another see what it has written.
void __ckpt_releasing();
/// Records that an atomic operation replaced \p old with \p value.
void __ckpt_atomic_replaced(void *address, size_t size, uint64_t old,
                            uint64_t value);
/// Records that an atomic operation added \p delta to \p old.
void __ckpt_atomic_added(void *address, size_t size, uint64_t old,
                         uint64_t delta);
/// These keep the counts of libstdc++'s shared_ptr and weak_ptr. The first says
/// that \p amount has been added to \p old. The second subtracts one, or holds
/// that back, and returns the old value. The third returns by how much the
/// count is therefore too high.
void __ckpt_shared_added(int *count, int old, int amount);
int __ckpt_shared_release(int *count);
int __ckpt_shared_held(const int *count);
/// Says that the region is building such a control block.
void __ckpt_shared_built(void *block);
/// The first says that a region is about to decrement any other atomic count.
/// The second says that a decrement, in a region or not, has left one at zero.
void __ckpt_count_releasing(void *count);
void __ckpt_count_ended(void *count, int isTracked);
/// Says that \p function is about to free \p block, whose size it may be told.
void __ckpt_freeing(ckpt::abi::Callback function, void *block, size_t size);
/// Says that the region is about to do what no rollback undoes, which may also
/// synchronise with another thread. Returns whether a destructor on trial must
/// skip that, which is never the case unless \p canSkip.
int __ckpt_lasting_effect(int canSkip);
void __ckpt_lock_event(ckpt::abi::LockEvent event, void *address,
                       int64_t value);
/// Makes room for LogSlack bytes at \p cursor, and returns where they are now.
char *__ckpt_make_room(char *cursor);
/// Says that the caller's frame may get backups.
void __ckpt_note_frame();

/// A loop that may stop early is backed up a chunk at a time, ahead of it.
/// These cover the element at \p address and some beyond it, and return the
/// furthest address at which an element is now covered.
char *__ckpt_chunk_up(char *address, size_t size);
char *__ckpt_chunk_down(char *address, size_t size);
/// Ends such a loop, and drops the part of its last chunk beyond \p reached.
void __ckpt_trim_up(char *reached);
void __ckpt_trim_down(char *reached);

/// Says that the region is about to run code whose writes are unknown.
void __ckpt_unknown(const char *what);
/// Does the same, and gives the source \p line of that code, or null.
void __ckpt_unknown_at(const char *what, const char *line);
/// Returns the clone of \p function. If it has none, does as __ckpt_unknown and
/// returns \p function.
void *__ckpt_clone(void *function);
/// Calls __ckpt_add_clones, and then does as __ckpt_clone for a call at
/// \p line. A function with no clone is not unknown if the call
/// \p isDeclaredPure. Compiled code first tries __ckpt_clone_cache.
void *__ckpt_find_clone(void *function, const ckpt::abi::Clones *clones,
                        const char *line, int isDeclaredPure);
/// Has look-ups search \p clones too, unless that is null.
void __ckpt_add_clones(const ckpt::abi::Clones *clones);
/// Returns what a call through \p slot should run, as __ckpt_clone does. If the
/// call can be undone, that becomes the slot's target.
void *__ckpt_resolve(ckpt::abi::CallSlot *slot);
void __ckpt_load_image(const ckpt::abi::Image *image) asm(
    CKPT_LOAD_IMAGE_SYMBOL);
void __ckpt_unload_image(const ckpt::abi::Image *image);
/// Unloads an image whose weak references were not all bound to this runtime,
/// so that its clones never run. \p log is where the image finds __ckpt_log.
void __ckpt_check_bindings(const ckpt::abi::Image *image, const void *log,
                           int lacksLibstdcxx);

/// Says that \p block is new: a rollback calls release(block, extra).
void __ckpt_allocated(void *block, size_t size, ckpt::abi::Callback release,
                      uintptr_t extra);
/// Calls function(a, b, c) at the outermost commit.
void __ckpt_defer(ckpt::abi::Callback function, uintptr_t a, uintptr_t b,
                  uintptr_t c);
/// Does as __ckpt_defer for a function that only frees the block \p a. If the
/// innermost region allocated that block, no rollback needs it, and the call is
/// made now.
void __ckpt_release(ckpt::abi::Callback function, uintptr_t a, uintptr_t b,
                    uintptr_t c);

/// These bracket the lifetime of a CKPT_PRESERVE local.
void __ckpt_preserve(const void *address, size_t size);
void __ckpt_unpreserve(const void *address);

/// These bracket setjmp. The second runs only when a longjmp arrives, and rolls
/// back the regions that it has left.
uint64_t __ckpt_before_setjmp();
void __ckpt_after_longjmp(uint64_t token, const void *buffer);

/// These add and remove a translation unit's globals for --ckpt-verify.
void __ckpt_verify_register(ckpt::abi::ListGlobals list);
void __ckpt_verify_unregister(ckpt::abi::ListGlobals list);
/// Adds an object to the snapshot of the region that opens next.
void __ckpt_verify_object(const void *address, size_t size, const char *name);
/// Says that a CKPT_UNTRACKED function is running.
void __ckpt_verify_untracked();
}

#endif
