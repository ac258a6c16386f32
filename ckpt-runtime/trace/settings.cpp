#include "trace/settings.h"

#include "trace/messages.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/stat.h>
#include <unistd.h>

namespace ckpt::trace {

static const char *setting(const char *name) {
  const char *text = std::getenv(name);
  return text && *text ? text : nullptr;
}

static void readPath(const char *name, char (&path)[PATH_MAX]) {
  path[0] = '\0';
  const char *text = setting(name);
  if (!text)
    return;
  char directory[PATH_MAX] = "";
  bool isRelative = text[0] != '/';
  if (isRelative && !getcwd(directory, sizeof directory))
    die("cannot find the current directory: %s", std::strerror(errno));
  if (std::snprintf(path, PATH_MAX, "%s%s%s", directory, isRelative ? "/" : "",
                    text) >= PATH_MAX)
    die("%s is too long", name);

  std::memcpy(directory, path, sizeof directory);
  std::strrchr(directory, '/')[1] = '\0';
  if (access(directory, W_OK) != 0)
    die("cannot write %s '%s': %s", name, text, std::strerror(errno));
  if (struct stat file; stat(path, &file) == 0 && S_ISDIR(file.st_mode))
    die("cannot write %s '%s': it is a directory", name, text);
}

static bool isSameFile(const char *one, const char *other) {
  struct stat a, b;
  return !std::strcmp(one, other) ||
         (stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
          a.st_ino == b.st_ino);
}

static size_t readMemoryLimit() {
  const char *text = setting("CKPT_TRACE_MEMORY");
  if (!text)
    return size_t(4) << 30;
  char *unit;
  double size = std::strtod(text, &unit);
  size *= !std::strcmp(unit, "M")   ? 0x1p20
          : !std::strcmp(unit, "G") ? 0x1p30
                                    : 0;
  if (!(size >= 0x1p20 && size <= 0x1p47))
    die("CKPT_TRACE_MEMORY is '%s', and not a size of 1M or more, such as 500M "
        "or 16G",
        text);
  return size;
}

static double readInterval() {
  const char *text = setting("CKPT_TRACE_PROGRESS");
  if (!text)
    return 5;
  char *end;
  double seconds = std::strtod(text, &end);
  if (*end || !(seconds >= 0))
    die("CKPT_TRACE_PROGRESS is '%s', and not a number of seconds", text);
  return seconds;
}

void Settings::read() {
  readPath("CKPT_MASK", maskPath);
  readPath("CKPT_DERIVATIVES", derivativesPath);
  if (*maskPath && isSameFile(maskPath, derivativesPath))
    die("CKPT_DERIVATIVES and CKPT_MASK both name '%s'", maskPath);
  memoryLimit = readMemoryLimit();
  secondsBetweenReports = readInterval();
}

} // namespace ckpt::trace
