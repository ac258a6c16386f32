// Puts back the positions of regular files. A region's first read or seek of
// each adds an action that swaps the position with the one that it holds.

#include "regions/core/context.h"
#include "regions/libc/common.h"
#include "support/failure.h"
#include "support/lock.h"

#include <cerrno>
#include <cstdio>
#include <sys/stat.h>
#include <unistd.h>

using namespace ckpt;
using namespace ckpt::rt;

extern "C" {
// glibc's list of open streams.
extern FILE *_IO_list_all;
void _IO_list_lock(), _IO_list_unlock();
void *__ckpt_realloc(void *old, size_t size);
}

/// This flag says that a stream is reading characters from ungetc, which a seek
/// would drop.
constexpr int ReadsPushback = 0x100;
constexpr int Indicators = _IO_EOF_SEEN | _IO_ERR_SEEN;
/// An action holds the offset of a stream above its indicators and this flag.
constexpr uintptr_t LostPushback = 1;
constexpr unsigned OffsetShift = 6;

/// Returns a number for the regular file that \p descriptor names, or else
/// zero.
static uintptr_t identify(int descriptor) {
  struct stat status;
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)
             ? (status.st_ino + (status.st_dev << 40)) << 1 | 1
             : 0;
}

static bool isOpen(const FILE *stream) {
  _IO_list_lock();
  const FILE *listed = _IO_list_all;
  while (listed && listed != stream)
    listed = listed->_chain;
  _IO_list_unlock();
  return listed;
}

[[noreturn]] static void failToSeek() {
  fail("cannot put back the position of a file: %s", std::strerror(errno));
}

// A history may outlast a file. There is then nothing to put back.

static void swapOffset(Action &action) {
  auto &[descriptor, offset, identity] = action.arguments;
  if (identify(descriptor) == identity &&
      lseek(descriptor, std::exchange(offset, lseek(descriptor, 0, SEEK_CUR)),
            SEEK_SET) < 0)
    failToSeek();
}

static uintptr_t positionOf(FILE *stream) {
  const bool hasPushback = (stream->_flags & ReadsPushback) &&
                           stream->_IO_read_ptr != stream->_IO_read_end;
  return ftello(stream) << OffsetShift | (stream->_flags & Indicators) |
         (hasPushback ? LostPushback : 0);
}

static void swapPosition(Action &action) {
  auto &[address, position, identity] = action.arguments;
  auto *stream = reinterpret_cast<FILE *>(address);
  if (!isOpen(stream) || identify(fileno(stream)) != identity)
    return;
  uintptr_t wanted = std::exchange(position, positionOf(stream));
  if (wanted & LostPushback)
    fail(
        "cannot redo a step after which a stream held a character from ungetc");
  if (fseeko(stream, wanted >> OffsetShift, SEEK_SET) != 0)
    failToSeek();
  stream->_flags = (stream->_flags & ~Indicators) | (wanted & Indicators);
}

/// Returns how many characters the program itself has taken from the
/// buffer of \p stream in the innermost region, as gnulib's code does. The log
/// alone would undo those.
static ptrdiff_t takenInline(const FILE *stream) {
  const char *first = stream->_IO_read_ptr;
  const Range field = Range::of(&stream->_IO_read_ptr, sizeof first);
  forEachRecord(context().log.innermostSegment(), __ckpt_log.cursor,
                [&](const Record &record) {
                  record.forEachRun([&](Range run, const char *old) {
                    if (run.contains(field))
                      first =
                          load<const char *>(old + (field.begin - run.begin));
                  });
                });
  return stream->_IO_read_ptr - first;
}

/// Adds \p action, unless the innermost region has one for that file. The
/// position is what \p tell returns, which is negative if it cannot be put
/// back.
template <class Tell>
static bool keep(Action action, int descriptor, Tell tell) {
  Context &current = context();
  current.markBusy();
  uint32_t &known = current.positionActions[unsigned(descriptor) %
                                            std::size(current.positionActions)];
  if (known > current.firstAction() && known <= current.actions.size())
    if (const Action &old = current.actions[known - 1];
        old.kind == Action::Reversible && old.function == action.function &&
        old.arguments[0] == action.arguments[0])
      return true;

  // Each thread of a team publishes its action before it reads, so the first to
  // be published has the oldest position.
  static pthread_mutex_t teamsMutex = PTHREAD_MUTEX_INITIALIZER;
  auto add = [&] {
    KeepErrno keepErrno;
    action.arguments[2] = identify(descriptor);
    int64_t position = action.arguments[2] != 0 ? tell() : -1;
    if (position < 0)
      return false;
    action.arguments[1] = position;
    current.actions.push(action);
    known = current.actions.size();
    publishToTeam();
    return true;
  };
  if (!current.member.team)
    return add();
  Lock lock(teamsMutex);
  return add();
}

extern "C" {

/// These two return whether a rollback can put the position back.
size_t __ckpt_keep_offset(int descriptor) {
  return keep(
      {Action::Reversible, asCallback(swapOffset), {uintptr_t(descriptor)}},
      descriptor, [=] { return lseek(descriptor, 0, SEEK_CUR); });
}

size_t __ckpt_keep_position(FILE *stream) {
  return keep({Action::Reversible,
               asCallback(swapPosition),
               {asWord(stream)},
               sizeof(FILE)},
              stream->_fileno, [=]() -> int64_t {
                if (stream->_flags & ReadsPushback)
                  return -1;
                return positionOf(stream) -
                       (takenInline(stream) << OffsetShift);
              });
}

FILE *__ckpt_stdin() { return stdin; }

/// The library would move the caller's buffer with a realloc that is not
/// undone.
ssize_t __ckpt_getdelim(char **line, size_t *capacity, int delimiter,
                        FILE *stream) {
  if (!__ckpt_keep_position(stream))
    __ckpt_unknown("'getdelim' on a stream that cannot be rewound");
  if (!line || !capacity)
    return getdelim(line, capacity, delimiter, stream);
  char *text = nullptr;
  size_t room = 0;
  ssize_t length = getdelim(&text, &room, delimiter, stream);
  if (length >= 0 && (!*line || *capacity <= size_t(length))) {
    if (void *grown = __ckpt_realloc(*line, room)) {
      backUp(line);
      backUp(capacity);
      *line = static_cast<char *>(grown);
      *capacity = room;
    } else {
      length = -1;
    }
  }
  if (length >= 0) {
    __ckpt_backup(*line, length + 1);
    std::memcpy(*line, text, length + 1);
  }
  std::free(text);
  return length;
}
}
