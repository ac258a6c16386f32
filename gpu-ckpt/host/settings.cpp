#include "settings.h"

#include "errors.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <random>
#include <unistd.h>

namespace ckpt::host {

static const char *textOf(const char *name, const char *usual) {
  const char *text = std::getenv(name);
  return text && *text ? text : usual;
}

[[noreturn]] static void reject(const char *name, const char *wanted) {
  std::fprintf(stderr, "ckpt: %s must be %s, not '%s'\n", name, wanted,
               std::getenv(name));
  std::abort();
}

static uint64_t numberOf(const char *name, uint64_t least, uint64_t most,
                         const char *wanted) {
  const char *text = textOf(name, least ? "1" : "0");
  char *end = nullptr;
  uint64_t value = std::strtoull(text, &end, 10);
  if (*end || *text == '-' || value < least || value > most)
    reject(name, wanted);
  return value;
}

const Settings &settings() {
  static const Settings read = [] {
    const char *layout = textOf("CKPT_HOST_LAYOUT", "apart");
    bool isPacked = std::strcmp(layout, "packed") == 0;
    if (!isPacked && std::strcmp(layout, "apart") != 0)
      reject("CKPT_HOST_LAYOUT", "apart or packed");
    return Settings{
        numberOf("CKPT_HOST_STRICT", 0, UINT64_MAX, "a seed, or 0"),
        int(numberOf("CKPT_HOST_DEVICES", 1, MaxDevices, "from 1 to 8")),
        isPacked, numberOf("CKPT_HOST_TRACE", 0, 1, "0 or 1") != 0,
        numberOf("CKPT_HOST_LOAD_TIME", 0, 999, "from 0 to 999")};
  }();
  return read;
}

uint64_t randomBelow(uint64_t bound) {
  struct Generator {
    std::mutex mutex;
    std::mt19937_64 engine{settings().seed};
  };
  if (!isStrict())
    return 0;
  std::lock_guard lock(forever<Generator>().mutex);
  return forever<Generator>().engine() % bound;
}

void spendLoadTime() {
  if (settings().loadTime)
    usleep(settings().loadTime * 1000);
}

} // namespace ckpt::host
