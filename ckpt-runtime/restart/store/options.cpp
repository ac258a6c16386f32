#include "restart/store/options.h"

#include "restart/format/zstd.h"

#include <cerrno>
#include <climits>
#include <unistd.h>

namespace ckpt::restart {
namespace {

struct Setting {
  const char *name;
  int64_t Options::*field;
  int64_t least, most;

  Status assign(Options &options, int64_t value, const char *prefix) const {
    if (value < least || value > most)
      return error(CKPT_ERROR_USAGE,
                   "%s%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64,
                   prefix, name, least, most, value);
    if (field == &Options::zstd && value)
      CKPT_TRY(Zstd::load());
    options.*field = value;
    return {};
  }
};

/// The first ones are in the order of ckpt_option.
constexpr Setting Settings[] = {
    {"KEEP", &Options::keep, 1, INT32_MAX},
    {"INCREMENTAL", &Options::incremental, 0, CKPT_INCREMENTAL_SHARED},
    {"ZSTD", &Options::zstd, 0, 19},
    {"SKIP_UNCHANGED", &Options::skipUnchanged, 0, 1},
    {"ZERO_DERIVATIVE", &Options::zeroDerivative, 0, 1},
    {"PARTIAL_RESTORE", &Options::partialRestore, 0, 1},
    {"POISON", &Options::poison, 0, 1},
    {"STOP_AFTER", &Options::stopAfter, 0, INT32_MAX},
};

String environment(const char *name) {
  const char *text = std::getenv(format("CKPT_%s", name).c_str());
  return text ? text : "";
}

} // namespace

Status Options::readEnvironment() {
  for (const Setting &setting : Settings) {
    String text = environment(setting.name);
    if (text.empty())
      continue;
    char *rest;
    errno = 0;
    int64_t value = std::strtoll(text.c_str(), &rest, 10);
    if (*rest || errno)
      return error(CKPT_ERROR_USAGE, "CKPT_%s must be a number, not '%s'",
                   setting.name, text.c_str());
    CKPT_TRY(setting.assign(*this, value, "CKPT_"));
  }
  // The first save reads the mask, and the program may change directory first.
  mask = environment("MASK");
  if (char here[PATH_MAX];
      !mask.empty() && *mask.c_str() != '/' && getcwd(here, sizeof here))
    mask = format("%s/%s", here, mask.c_str());
  directoryPrefix = environment("DIRECTORY_PREFIX");
  return {};
}

Status Options::set(unsigned option, int64_t value) {
  if (option > CKPT_OPTION_PARTIAL_RESTORE)
    return error(CKPT_ERROR_USAGE, "there is no option %u", option);
  return Settings[option].assign(*this, value, "CKPT_OPTION_");
}

} // namespace ckpt::restart
