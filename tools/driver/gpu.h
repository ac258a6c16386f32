// The driver's handling of CUDA files.
#ifndef CKPT_TOOLS_DRIVER_GPU_H
#define CKPT_TOOLS_DRIVER_GPU_H

#include "job.h"
#include "scratch.h"

namespace ckpt::driver {

/// That of sm_80, which is compiled for unless others are named.
constexpr const char *DefaultArchitecture = "80";

inline std::filesystem::path guardLibrary(const std::filesystem::path &lib,
                                          bool onHost, bool injects) {
  return lib / (std::string(injects ? "libckpt_inject" : "libckpt_gpu") +
                (onHost ? "_host.a" : ".a"));
}

class Gpu {
public:
  explicit Gpu(const std::filesystem::path &prefix) : lib(prefix / "lib") {}

  /// Returns false if `option` is not about GPUs.
  bool take(const std::string &option);

  /// Adds to the driver's own arguments, and may drop some of the user's.
  /// Returns the commands that must run first.
  std::vector<Arguments> prepare(const Job &job, Scratch &scratch,
                                 Arguments &added, Arguments &user) const;

  /// Returns the libraries that go at the end of a link command, if it has any
  /// CUDA code.
  Arguments libraries(const Job &job) const;

private:
  std::string kernelsToLog() const;
  Arguments languageArguments(const Job &job) const;

  std::filesystem::path lib;
  bool isChosen = false, onHost = false, injects = false;
  bool hasPlan = false, takesCensus = false;
  /// The value of --ckpt-log.
  std::string logged = "guarded";
};

} // namespace ckpt::driver

#endif
