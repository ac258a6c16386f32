#include "restart/store/options.h"

#include "restart/base/file.h"
#include "restart/format/zstd.h"

#include <cerrno>
#include <csignal>
#include <cstring>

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
    constexpr int64_t In2001 = 1'000'000'000;
    if (field == &Options::deadline && value && value < In2001)
      return error(CKPT_ERROR_USAGE,
                   "%sDEADLINE is in seconds since 1970; for %" PRId64
                   " seconds from now, set %sTIME_LIMIT",
                   prefix, value, prefix);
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
    {"PARTNER", &Options::partner, 0, 1},
    {"EVERY", &Options::every, 0, INT64_MAX},
    {"INTERVAL", &Options::interval, 0, INT64_MAX},
    {"MTBF", &Options::mtbf, 0, INT64_MAX},
    {"DEADLINE", &Options::deadline, 0, INT64_MAX},
    {"TIME_LIMIT", &Options::timeLimit, 0, INT64_MAX},
    {"STOP_SIGNAL", &Options::stopSignal, 0, NSIG - 1},
    {"POISON", &Options::poison, 0, 1},
    {"STOP_AFTER", &Options::stopAfter, 0, INT32_MAX},
};

String environment(const char *name) {
  const char *text = std::getenv(format("CKPT_%s", name).c_str());
  return text ? text : "";
}

Status parseNumber(const char *name, const String &text, int64_t &value) {
  char *rest;
  errno = 0;
  value = std::strtoll(text.c_str(), &rest, 10);
  if (*rest || errno)
    return error(
        CKPT_ERROR_USAGE,
        "CKPT_%s must be a number, not '%s' (give no fraction or unit)", name,
        text.c_str());
  return {};
}

/// Takes a number, or a name such as USR1 or SIGUSR1.
Status parseSignal(const char *name, const String &text, int64_t &value) {
  const char *bare = text.c_str() + (text.view().rfind("SIG", 0) == 0 ? 3 : 0);
  for (value = 1; value < NSIG; ++value)
    if (const char *known = sigabbrev_np(value);
        known && std::strcmp(known, bare) == 0)
      return {};
  if (parseNumber(name, text, value).ok())
    return {};
  return error(CKPT_ERROR_USAGE,
               "CKPT_%s must be a signal, such as USR1, not '%s'", name,
               text.c_str());
}

} // namespace

Status Options::readEnvironment() {
  for (const Setting &setting : Settings) {
    String text = environment(setting.name);
    if (text.empty())
      continue;
    auto *parse =
        setting.field == &Options::stopSignal ? parseSignal : parseNumber;
    int64_t value;
    CKPT_TRY(parse(setting.name, text, value));
    CKPT_TRY(setting.assign(*this, value, "CKPT_"));
  }
  if (String text = environment("RESTORE_VERSION"); !text.empty())
    CKPT_TRY(parseNumber("RESTORE_VERSION", text, restoreVersion.emplace()));
  // The mask is read later, and the program may change directory first.
  mask = absolutePath(environment("MASK").c_str());
  directoryPrefix = environment("DIRECTORY_PREFIX");
  flushDirectory = environment("FLUSH_DIRECTORY");
  return {};
}

Status Options::set(unsigned option, int64_t value) {
  if (option > CKPT_OPTION_STOP_SIGNAL)
    return error(CKPT_ERROR_USAGE, "there is no option %u", option);
  return Settings[option].assign(*this, value, "CKPT_OPTION_");
}

} // namespace ckpt::restart
