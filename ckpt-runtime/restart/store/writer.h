// Writes one version's file.
#ifndef CKPT_RUNTIME_RESTART_STORE_WRITER_H
#define CKPT_RUNTIME_RESTART_STORE_WRITER_H

#include "restart/format/manifest.h"
#include "restart/store/memory.h"
#include "restart/store/options.h"

namespace ckpt::restart {

/// A version whose blocks this process has written or checked.
struct KnownVersion {
  Manifest manifest;
  /// One for each of its files, as it was then.
  Vector<Stamp> stamps;
};

/// A version on its way to the disk.
struct Draft : KnownVersion {
  /// Where each variable's elements are.
  Vector<Memory> memories;
  /// Those hold only the stored elements, one after another.
  bool isPacked = false;
  Options options;
};

/// Where a save may find its blocks already written.
struct Base {
  const KnownVersion *version = nullptr;
  /// One for each of that version's files.
  Vector<bool> isUsable;
};

/// Fills in the draft's blocks, files and stamps, and leaves its file pending
/// and flushed.
Status writeVersion(const File &directory, Draft &draft, const Base &base);

} // namespace ckpt::restart

#endif
