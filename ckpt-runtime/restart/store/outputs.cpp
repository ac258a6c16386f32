#include "restart/store/outputs.h"

#include <cerrno>
#include <cstdio>
#include <sys/stat.h>
#include <unistd.h>

namespace ckpt::restart {

template <class Named>
static auto *findNamed(Named &all, std::string_view name) {
  return all.findIf([&](const auto &item) { return item.name.view() == name; });
}

static Status checkRegular(const String &path) {
  struct stat facts;
  if (stat(path.c_str(), &facts) == 0 && !S_ISREG(facts.st_mode))
    return error(CKPT_ERROR_USAGE, "'%s' is not a regular file", path.c_str());
  return {};
}

/// A missing file counts as empty, and leaves \p file closed.
static Status openOutput(const String &path, int flags, File &file,
                         Stamp &stamp) {
  CKPT_TRY(checkRegular(path));
  Status status = file.open(path.c_str(), flags);
  if (status.ok())
    return file.stamp(stamp);
  return status.code == CKPT_NONE ? Status() : status;
}

static Status hashTail(const File &file, uint64_t end, Hash &hash) {
  char tail[StoredOutput::TailSize] = {};
  size_t size = std::min<uint64_t>(end, sizeof tail);
  CKPT_TRY(file.read(end - size, tail, size));
  hash = hashOf(tail, size);
  return {};
}

/// Moves back this process's descriptors of a file that are past \p end. One
/// that was not opened to append would otherwise leave a hole.
static void pullBackDescriptors(const Stamp &file, uint64_t end) {
  File all;
  Vector<String> names;
  if (!all.open("/proc/self/fd", O_RDONLY | O_DIRECTORY).ok() ||
      !all.list(names).ok())
    return;
  for (const String &name : names) {
    char *rest;
    int descriptor = int(std::strtol(name.c_str(), &rest, 10));
    struct stat facts;
    if (!*rest && fstat(descriptor, &facts) == 0 &&
        file.isSameFile({facts.st_dev, facts.st_ino}) &&
        lseek(descriptor, 0, SEEK_CUR) > off_t(end))
      lseek(descriptor, end, SEEK_SET);
  }
}

Status Outputs::add(const char *path) {
  if (!*path || std::string_view(path).size() > MaxNameSize)
    return error(CKPT_ERROR_USAGE, "a path must have from 1 to %zu bytes",
                 MaxNameSize);
  Output output = {path, absolutePath(path), {}};
  CKPT_TRY(checkRegular(output.path));
  remove(path);
  outputs.push(std::move(output));
  return {};
}

bool Outputs::remove(const char *path) {
  size_t before = outputs.size();
  outputs.eraseIf(
      [&](const Output &output) { return output.name.view() == path; });
  return outputs.size() < before;
}

void Outputs::flushStreams() const {
  // A stream that fails keeps its error, for the program to see.
  if (!outputs.empty())
    std::fflush(nullptr);
}

Status Outputs::record(Manifest &manifest) {
  for (Output &output : outputs) {
    File file;
    Stamp stamp;
    CKPT_TRY(openOutput(output.path, O_RDONLY, file, stamp));
    StoredOutput &stored = manifest.outputs.push({output.name, stamp.size, {}});
    CKPT_TRY(hashTail(file, stored.size, stored.tail));
    if (!file.isOpen())
      continue;
    CKPT_TRY(file.sync());
    if (!stamp.isSameFile(output.durable))
      CKPT_TRY(syncParentOf(output.path.c_str()));
    output.durable = stamp;
  }
  return {};
}

Status Outputs::checkIntact(const Manifest &manifest) const {
  for (const StoredOutput &stored : manifest.outputs) {
    const Output *output = findNamed(outputs, stored.name.view());
    if (!output)
      continue;
    File file;
    Stamp stamp;
    CKPT_TRY(openOutput(output->path, O_RDONLY, file, stamp));
    if (stamp.size < stored.size)
      return error(
          CKPT_ERROR_DAMAGED,
          "'%s' has %" PRIu64 " bytes, but had %" PRIu64 " at version %" PRId64,
          stored.name.c_str(), stamp.size, stored.size, manifest.id().number);
    Hash tail;
    CKPT_TRY(hashTail(file, stored.size, tail));
    if (tail != stored.tail)
      return error(CKPT_ERROR_DAMAGED,
                   "'%s' has been rewritten since version %" PRId64,
                   stored.name.c_str(), manifest.id().number);
  }
  return {};
}

Status Outputs::checkSame(const Manifest &manifest, const String &place,
                          bool isPartial) const {
  auto mismatch = [&](const String &name, const char *problem) {
    return isPartial ? Status()
                     : error(CKPT_ERROR_MISMATCH,
                             "the file '%s' is %s %s (to leave it as it is, "
                             "set CKPT_OPTION_PARTIAL_RESTORE)",
                             name.c_str(), problem, place.c_str());
  };
  for (const Output &output : outputs)
    if (!findNamed(manifest.outputs, output.name.view()))
      CKPT_TRY(mismatch(output.name, "protected, but is missing from"));
  for (const StoredOutput &stored : manifest.outputs)
    if (!findNamed(outputs, stored.name.view()))
      CKPT_TRY(mismatch(stored.name, "not protected, but is in"));
  return {};
}

Status Outputs::cutBack(const Manifest &manifest) const {
  for (const StoredOutput &stored : manifest.outputs) {
    const Output *output = findNamed(outputs, stored.name.view());
    if (!output)
      continue;
    File file;
    Stamp stamp;
    CKPT_TRY(openOutput(output->path, O_RDONLY, file, stamp));
    if (stamp.size > stored.size &&
        TEMP_FAILURE_RETRY(truncate(file.path(), stored.size)) != 0)
      return systemError("cannot cut '%s' back", file.path());
    // Another rank may have made the cut.
    if (file.isOpen())
      pullBackDescriptors(stamp, stored.size);
  }
  return {};
}

} // namespace ckpt::restart
