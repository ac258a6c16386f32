#include "trace/results.h"

#include "restart/base/clock.h"
#include "restart/store/cursor.h"
#include "trace/messages.h"

#include <cerrno>
#include <clocale>
#include <cstdio>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ckpt::trace {
namespace {

using restart::Mask;
using restart::MaskedVariable;
using restart::Status;

/// Makes processes that end together, such as MPI ranks, take turns. The lock
/// is the existence of a file, since some file systems have no other kind.
class FileLock {
public:
  explicit FileLock(const char *mask) : path(restart::format("%s.lock", mask)) {
    // A turn is short, so a lock that stays this long has lost its holder.
    constexpr double Abandoned = 30, Pause = 0.005;
    restart::Stamp holder;
    double since = restart::steadySeconds();
    while ((descriptor = TEMP_FAILURE_RETRY(open(
                path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) <
           0) {
      if (errno != EEXIST)
        die("cannot make '%s': %s", path.c_str(), std::strerror(errno));
      restart::File file;
      restart::Stamp seen;
      if (file.open(path.c_str(), O_RDONLY).ok() && file.stamp(seen).ok() &&
          !(std::exchange(holder, seen) == seen))
        since = restart::steadySeconds();
      if (restart::steadySeconds() - since > Abandoned &&
          unlink(path.c_str()) != 0 && errno != ENOENT)
        die("cannot remove '%s': %s", path.c_str(), std::strerror(errno));
      restart::sleepFor(Pause);
    }
  }
  FileLock(const FileLock &) = delete;
  FileLock &operator=(const FileLock &) = delete;
  ~FileLock() {
    close(descriptor);
    unlink(path.c_str());
  }

private:
  restart::String path;
  int descriptor = -1;
};

MaskedVariable summarise(const TracedVariable &traced) {
  MaskedVariable masked;
  static_cast<restart::Variable &>(masked) = traced;
  masked.saves = traced.saves;
  masked.executions = 1;
  for (uint64_t i = 0; i < traced.count; ++i) {
    if (!traced.isCritical[i])
      continue;
    masked.critical.add(i);
    if (traced.derivatives.empty() || traced.derivatives[i] != 0)
      masked.nonzero.add(i);
  }
  for (uint64_t i = 0; traced.isFloating() && i < traced.count; ++i)
    masked.magnitudes.push(restart::encodeMagnitude(
        !traced.derivatives.empty() ? traced.derivatives[i]
        : traced.isCritical[i]      ? Unknown
                                    : 0));
  // An element that is only ever cleared may be an empty slot, which a longer
  // run will fill. Only in a variable that is plainly scratch is it not.
  const auto &varied = traced.hasVaried;
  const bool isPlainlyScratch =
      masked.critical.empty() &&
      (traced.stretches < 2 ||
       std::find(varied.begin(), varied.end(), true) != varied.end());
  for (uint64_t i = 0; i < traced.count; ++i)
    if (traced.isScratch(i) &&
        (isPlainlyScratch || (!varied.empty() && varied[i])))
      masked.scratch.add(i);
  const restart::Runs padding = masked.padding();
  if (traced.values.size() != traced.bytes() ||
      !restart::Cursor({const_cast<char *>(traced.values.data())}, padding,
                       traced.type)
           .digest(masked.paddingHash)
           .ok())
    masked.paddingHash = {};
  return masked;
}

void describe(const Mask &mask) {
  uint64_t bytes = 0, keptBytes = 0;
  for (const MaskedVariable &variable : mask.variables) {
    say("'%s' keeps %" PRIu64 " of %" PRIu64 " elements (%" PRIu64
        " by the zero-derivative rule)",
        variable.name.c_str(), variable.critical.elements(), variable.count,
        variable.nonzero.elements());
    bytes += variable.bytes();
    keptBytes += variable.critical.elements() * restart::sizeOf(variable.type);
  }
  say("the mask keeps %" PRIu64 " of %" PRIu64 " bytes", keptBytes, bytes);
}

/// Adds \p mask to the one at \p path. If they cannot be united, that file is
/// left alone and \p mask is written beside it, so that neither is lost.
Status uniteWithFile(const char *path, Mask &mask) {
  FileLock lock(path);
  restart::Masks masks;
  Status status = restart::readMasks(path, masks);
  if (status.ok() || status.code == CKPT_NONE)
    status = restart::addMask(masks, mask);
  if (status.ok()) {
    // Only the part that took this run's mask can unite with it.
    for (const Mask &part : masks)
      (void)mask.unite(part);
    return restart::writeMasks(path, masks);
  }

  restart::String aside = restart::format("%s.new", path);
  masks.clear();
  masks.push(mask);
  CKPT_TRY(restart::writeMasks(aside.c_str(), masks));
  return restart::error(status.code,
                        "cannot add to '%s': %s. This run's mask is in '%s'",
                        path, status.message.c_str(), aside.c_str());
}

} // namespace

void addToMask(const char *path, const Vector<TracedVariable> &variables,
               bool isOfRanks) {
  Mask mask;
  mask.isOfRanks = isOfRanks;
  for (const TracedVariable &variable : variables)
    if (variable.saves != 0)
      mask.variables.push(summarise(variable));
  std::sort(mask.variables.begin(), mask.variables.end(),
            [](const MaskedVariable &a, const MaskedVariable &b) {
              return a.name.view() < b.name.view();
            });
  if (Status status = uniteWithFile(path, mask); !status.ok())
    die("%s", status.message.c_str());
  describe(mask);
}

void writeDerivatives(const char *path,
                      const Vector<TracedVariable> &variables) {
  FILE *file = std::fopen(path, "we");
  if (!file)
    die("cannot write '%s': %s", path, std::strerror(errno));
  // The program's locale may have a decimal comma.
  locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  locale_t previous = uselocale(plain);
  std::fputs("variable,element,derivative\n", file);
  for (const TracedVariable &variable : variables) {
    for (size_t i = 0; i < variable.derivatives.size(); ++i) {
      std::fputc('"', file);
      for (char c : variable.name.view())
        std::fprintf(file, c == '"' ? "\"%c" : "%c", c);
      std::fprintf(file, "\",%zu,%.17g\n", i, variable.derivatives[i]);
    }
  }
  uselocale(previous);
  freelocale(plain);
  if (bool hasFailed = std::ferror(file); std::fclose(file) != 0 || hasFailed)
    die("cannot write '%s': %s", path, std::strerror(errno));
}

} // namespace ckpt::trace
