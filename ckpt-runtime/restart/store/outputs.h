// The protected files: outputs that only grow, and that a restore cuts back.
#ifndef CKPT_RUNTIME_RESTART_STORE_OUTPUTS_H
#define CKPT_RUNTIME_RESTART_STORE_OUTPUTS_H

#include "restart/format/manifest.h"

namespace ckpt::restart {

class Outputs {
public:
  Status add(const char *path);
  /// Returns whether the file was protected.
  bool remove(const char *path);

  /// Empties the buffers of the program's C streams, if any file is protected.
  void flushStreams() const;
  /// Makes each file durable, and gives \p manifest its length.
  Status record(Manifest &manifest);

  /// The status is CKPT_ERROR_DAMAGED if a file has lost what it held at that
  /// save.
  Status checkIntact(const Manifest &manifest) const;
  /// Whether the version, which is \p place, has just the protected files. If
  /// the restore \p isPartial, any that only one of them has is left alone.
  Status checkSame(const Manifest &manifest, const String &place,
                   bool isPartial) const;
  Status cutBack(const Manifest &manifest) const;

private:
  struct Output {
    /// The path as the program gave it, which names the file in a version.
    String name;
    String path;
    /// The last file at that path whose directory has been flushed.
    Stamp durable;
  };

  Vector<Output> outputs;
};

} // namespace ckpt::restart

#endif
