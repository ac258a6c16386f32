// All that the passes know about the runtime: the layout of what inlined code
// touches, and the functions that it calls. Compiled objects depend on this, so
// it may gain entries but never change one.
#ifndef CKPT_RUNTIME_ABI_H
#define CKPT_RUNTIME_ABI_H

#include <cstddef>
#include <cstdint>

namespace ckpt::abi {

/// Grows when compiled code comes to need more of the runtime.
constexpr uint32_t Version = 2;

/// Says whether an outermost region may open or commit without a call.
enum class State : uint64_t {
  Unready = 0, ///< No region is open, and opening one needs the runtime.
  Idle = 1,    ///< No region is open.
  Plain = 2,   ///< One region is open, and its commit has nothing to do.
  Busy = 3,    ///< A region is open, and its commit needs the runtime.
};

/// The per-thread words that inlined code reads and writes.
struct Log {
  char *cursor; ///< Where the next record goes.
  char *limit;  ///< While cursor < limit, LogSlack bytes are free.
  char *base;
  State state;
  uintptr_t regionStack; ///< Stack pointer at the outermost start.
  uintptr_t lowestStack; ///< No backup since then is of a deeper frame.
};

/// One capacity check covers this many bytes of records.
constexpr size_t LogSlack = 512;

/// A short backup is its bytes, padded to a word, and then a header word:
/// the address, with the size in the top byte.
constexpr size_t MaxShortBackup = 128;
constexpr unsigned TagShift = 56;
/// If the program is sure to write all the bytes, and there are no more than
/// MaxWritten, the header may have this added to the size. A rollback then need
/// not look whether they are on a read-only page.
constexpr unsigned WrittenTag = 0xC0;
constexpr size_t MaxWritten = 32;

constexpr size_t padToWord(size_t size) { return (size + 7) & ~size_t(7); }
constexpr size_t shortRecordSize(size_t size) { return padToWord(size) + 8; }

/// Pairs a function with its twin: the copy that backs up what it writes.
struct Twin {
  void *function;
  void *twin;
};

/// Calls __ckpt_keep for each CKPT_PRESERVE global of one translation unit.
using KeepGlobals = void (*)();

/// Calls __ckpt_verify_object for each global of one translation unit.
using ListGlobals = void (*)();

/// The tables of one executable or shared library.
struct Image {
  const Twin *twinsBegin, *twinsEnd;
  const KeepGlobals *keepersBegin, *keepersEnd;
};
constexpr const char *TwinSection = "ckpt_twins";
constexpr const char *KeeperSection = "ckpt_keepers";

/// The twin of a function in a library that ckpt did not compile. The fields
/// are offsets from the start of the table, so that loading it looks up no
/// symbol. An entry of zeros ends the table.
struct LibraryTwin {
  int32_t name;
  int32_t function; ///< Or its stub, if it is in another image.
  int32_t twin;
};

/// Support for such a library.
struct Library {
  /// Asked once about each function that no image has a twin for.
  void *(*findTwin)(void *function);
  KeepGlobals keepGlobals;
};
/// A reference to this symbol links in the support for libstdc++.
constexpr const char *LibstdcxxAnchor = "__ckpt_libstdcxx";

/// A function of up to three integer or pointer arguments, such as free.
using Callback = void (*)(uintptr_t, uintptr_t, uintptr_t);

} // namespace ckpt::abi

extern "C" {

extern __thread ckpt::abi::Log __ckpt_log
    __attribute__((tls_model("initial-exec")));

/// A shared library calls this as it loads. It ends the program if the runtime
/// that the process uses is older than \p version.
void __ckpt_require_abi(uint32_t version);

/// A region that is opened by code which is itself not tracked. Its rollback
/// leaves alone the frames below the caller, and below \p stackAtStart if that
/// is not null.
void __ckpt_begin();
/// The same, by the function whose stack pointer is \p stack.
void __ckpt_begin_at(void *stack);
void __ckpt_commit();
void __ckpt_rollback(void *stackAtStart);
/// A region that is opened by code which runs in one.
void __ckpt_begin_nested();
void __ckpt_commit_nested();
void __ckpt_rollback_nested(void *stackAtStart);
/// Exempts a range from the rollback that follows.
void __ckpt_keep(const void *address, size_t size);
/// Ends the program, since the rollback that follows would leave half an
/// object.
void __ckpt_refuse_in_initializer(const char *file, int line);

void __ckpt_backup(const void *address, size_t size);
/// Backs up each \p laneSize bytes whose bit is set in \p mask. They all lie
/// within \p size bytes of \p address.
void __ckpt_backup_lanes(const void *address, size_t size, size_t laneSize,
                         uint64_t mask);
/// Records that an atomic operation replaced the value \p old.
void __ckpt_atomic_replaced(void *address, size_t size, uint64_t old);
/// Records that an atomic operation added \p delta to \p old.
void __ckpt_atomic_added(void *address, size_t size, uint64_t old,
                         uint64_t delta);
/// Makes room for LogSlack bytes at \p cursor, and returns where they are now.
char *__ckpt_make_room(char *cursor);
/// Says that the caller's frame may get backups.
void __ckpt_note_frame();

/// A window is a backup that runs ahead of a loop which may stop early. These
/// cover the element at \p address and some beyond it, and return the furthest
/// address at which an element is now covered.
char *__ckpt_window_up(char *address, size_t size);
char *__ckpt_window_down(char *address, size_t size);
/// Closes the window, dropping what lies beyond \p reached.
void __ckpt_trim_up(char *reached);
void __ckpt_trim_down(char *reached);

/// Says that the region is about to run code whose writes are unknown.
void __ckpt_unknown(const char *what);
/// Returns the twin of \p function. If it has none, does as __ckpt_unknown and
/// returns \p function.
void *__ckpt_twin(void *function);
/// The same for a direct call. Stores the twin, if any, in \p cache.
void *__ckpt_named_twin(void *function, const char *name, void **cache);
void __ckpt_register_image(const ckpt::abi::Image *image);
void __ckpt_unregister_image(const ckpt::abi::Image *image);
void __ckpt_register_library(const ckpt::abi::Library *library);
void __ckpt_unregister_library(const ckpt::abi::Library *library);

/// Says that \p block is new: a rollback calls release(block, extra).
void __ckpt_allocated(void *block, size_t size, ckpt::abi::Callback release,
                      uintptr_t extra);
/// Calls function(a, b, c) at the outermost commit.
void __ckpt_defer(ckpt::abi::Callback function, uintptr_t a, uintptr_t b,
                  uintptr_t c);

/// These bracket the lifetime of a CKPT_PRESERVE local.
void __ckpt_preserve(const void *address, size_t size);
void __ckpt_unpreserve(const void *address);

/// These bracket setjmp. The second runs only when a longjmp arrives.
uint64_t __ckpt_before_setjmp();
void __ckpt_after_longjmp(uint64_t token);

/// For --ckpt-verify.
void __ckpt_verify_register(ckpt::abi::ListGlobals list);
void __ckpt_verify_unregister(ckpt::abi::ListGlobals list);
/// Adds an object to the snapshot of the region that opens next.
void __ckpt_verify_object(const void *address, size_t size, const char *name);
/// Says that a CKPT_UNTRACKED function is running.
void __ckpt_verify_untracked();
}

#endif
