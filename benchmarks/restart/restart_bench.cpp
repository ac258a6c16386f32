// Times saves beside a plain write and fsync of the same bytes.
//
//   restart_bench DIRECTORY [MIB [ROUNDS]]
//
// Each round times the plain write and then the save, and each figure is the
// median over the rounds. Except in the row for a store's second save, a save
// is timed once the store has all the versions that it keeps, so it includes
// pruning. The plain write does not include removing its file. The store's
// threads are then waited for, and their share of the work is given beside it.

#include <ckpt/restart.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <memory>
#include <random>
#include <unistd.h>
#include <vector>

namespace fs = std::filesystem;

namespace {

constexpr size_t MiB = 1 << 20;

void checkSystem(bool ok, const std::string &what) {
  if (!ok)
    throw std::system_error(errno, std::generic_category(), what);
}

void check(int result) {
  if (result != CKPT_OK)
    throw std::runtime_error(ckpt_last_error());
}

template <class Work> double secondsOf(Work work) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
  work();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// Returns the number that follows \p name in a file of /proc.
double field(const std::string &path, const std::string &name) {
  std::ifstream file(path);
  for (std::string word; file >> word;)
    if (double value; word == name && file >> value)
      return value;
  throw std::runtime_error(path + " has no " + name);
}

/// Returns one of the process's sizes, in MiB.
double memory(const std::string &name) {
  return field("/proc/self/status", name) / 1024;
}

/// What the process's other threads have done so far, including ended ones.
struct BackgroundWork {
  static BackgroundWork soFar() {
    return {cpuSeconds(CLOCK_PROCESS_CPUTIME_ID) -
                cpuSeconds(CLOCK_THREAD_CPUTIME_ID),
            bytesWritten("/proc/self/io") -
                bytesWritten("/proc/thread-self/io")};
  }

  double seconds, bytes;

private:
  static double cpuSeconds(clockid_t clock) {
    timespec time;
    checkSystem(clock_gettime(clock, &time) == 0, "cannot read a clock");
    return time.tv_sec + time.tv_nsec * 1e-9;
  }
  static double bytesWritten(const char *path) { return field(path, "wchar:"); }
};

/// A directory of our own, which goes when we are done.
struct Scratch {
  explicit Scratch(const fs::path &parent) {
    std::string name = parent / "restart_bench.XXXXXX";
    checkSystem(mkdtemp(name.data()), "cannot make " + name);
    path = name;
  }
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

struct Scenario {
  const char *name;
  /// Each round changes this share of the data, in so many places.
  double share;
  size_t places;
  int incremental = CKPT_INCREMENTAL_INDEPENDENT;
  enum { Save, SecondSave, SaveAsync, Restore } timed = Save;
  bool flushes = false;
};

class Benchmark {
public:
  Benchmark(const fs::path &parent, size_t bytes, int rounds)
      : scratch(parent), data(bytes / sizeof(int64_t)), rounds(rounds) {
    std::generate(data.begin(), data.end(), std::ref(random));
  }

  void run(const Scenario &scenario);

private:
  void change(const Scenario &scenario);
  double timePlainWrite() const;
  /// Lets the file system finish what the last step left it to do.
  void settle() const;

  Scratch scratch;
  std::vector<uint64_t> data;
  int rounds;
  std::mt19937_64 random{std::random_device()()};
};

void Benchmark::change(const Scenario &scenario) {
  size_t stride = data.size() / scenario.places;
  auto length = size_t(double(stride) * scenario.share);
  for (size_t place = 0; place < scenario.places; ++place) {
    uint64_t *first = &data[place * stride + random() % (stride - length + 1)];
    std::for_each(first, first + length, [](uint64_t &word) { ++word; });
  }
}

void Benchmark::settle() const {
  int directory = open(scratch.path.c_str(), O_RDONLY);
  checkSystem(directory >= 0 && syncfs(directory) == 0, "cannot flush");
  close(directory);
}

double Benchmark::timePlainWrite() const {
  fs::path path = scratch.path / "plain";
  settle();
  double seconds = secondsOf([&] {
    int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
    checkSystem(file >= 0, "cannot make " + path.string());
    const char *next = reinterpret_cast<const char *>(data.data());
    for (size_t left = data.size() * sizeof data[0]; left > 0;) {
      ssize_t done = write(file, next, left);
      checkSystem(done > 0, "cannot write " + path.string());
      next += done;
      left -= done;
    }
    checkSystem(fsync(file) == 0 && close(file) == 0, "cannot flush");
  });
  fs::remove(path);
  settle();
  return seconds;
}

void Benchmark::run(const Scenario &scenario) {
  fs::path directory = scratch.path / "store";
  fs::path flushed = scratch.path / "flushed";
  double before = memory("VmRSS:");
  std::ofstream("/proc/self/clear_refs") << 5; // Resets VmHWM.

  std::unique_ptr<ckpt_store, int (*)(ckpt_store *)> owner(nullptr, ckpt_close);
  ckpt_store *store = nullptr;
  auto *save =
      scenario.timed == Scenario::SaveAsync ? ckpt_save_async : ckpt_save;
  int64_t version = 0;
  auto makeStore = [&](int saves) {
    owner.reset();
    fs::remove_all(directory);
    fs::remove_all(flushed);
    owner.reset(store = ckpt_open(directory.c_str()));
    check(store ? CKPT_OK : CKPT_ERROR_SYSTEM);
    check(
        ckpt_set_option(store, CKPT_OPTION_INCREMENTAL, scenario.incremental));
    if (scenario.flushes)
      check(ckpt_set_flush_directory(store, flushed.c_str()));
    check(ckpt_protect(store, "data", data.data(), data.size(), CKPT_INT64));
    for (version = 0; version < saves;) {
      change(scenario);
      check(save(store, ++version));
      check(ckpt_wait(store));
    }
  };

  std::vector<double> plain, ours, ratios, waits, threadSeconds, threadBytes;
  for (int round = 0; round < rounds; ++round) {
    if (scenario.timed == Scenario::SecondSave)
      makeStore(1);
    else if (round == 0)
      makeStore(2);
    change(scenario);
    plain.push_back(timePlainWrite());
    const BackgroundWork start = BackgroundWork::soFar();
    ours.push_back(secondsOf([&] {
      check(scenario.timed == Scenario::Restore ? ckpt_restore(store, nullptr)
                                                : save(store, ++version));
    }));
    ratios.push_back(ours.back() / plain.back());
    waits.push_back(secondsOf([&] { check(ckpt_wait(store)); }));
    // Nothing waits for the thread that frees pruned files, but settle() gives
    // it time.
    settle();
    const BackgroundWork end = BackgroundWork::soFar();
    threadSeconds.push_back(std::max(end.seconds - start.seconds, 0.0));
    threadBytes.push_back(end.bytes - start.bytes);
  }
  double extra = memory("VmHWM:") - before;

  // A time counts only if the save was right.
  if (scenario.timed != Scenario::Restore) {
    std::vector<uint64_t> expected = data;
    std::fill(data.begin(), data.end(), 0);
    check(ckpt_restore(store, nullptr));
    if (data != expected)
      throw std::runtime_error("the restored data differs");
  }
  std::printf("%-34s %9.1f %9.1f %6.2f  %4.2f-%4.2f %9.1f %8.1f %8.1f %8.1f\n",
              scenario.name, 1e3 * median(plain), 1e3 * median(ours),
              median(ratios), *std::min_element(ratios.begin(), ratios.end()),
              *std::max_element(ratios.begin(), ratios.end()), extra,
              1e3 * median(waits), 1e3 * median(threadSeconds),
              median(threadBytes) / MiB);
  std::fflush(stdout);
}

/// Returns 0 unless the text is a number from 1 to a million.
int parseCount(const char *text) {
  char *rest;
  long value = std::strtol(text, &rest, 10);
  return *rest || value < 1 || value > 1'000'000 ? 0 : int(value);
}

} // namespace

int main(int argc, char **argv) try {
  int mib = argc > 2 ? parseCount(argv[2]) : 100;
  int rounds = argc > 3 ? parseCount(argv[3]) : 7;
  if (argc < 2 || argc > 4 || argv[1][0] == '-' || !mib || !rounds) {
    bool isAsked = argc == 2 && std::strcmp(argv[1], "--help") == 0;
    std::fputs("usage: restart_bench DIRECTORY [MIB [ROUNDS]]\n",
               isAsked ? stdout : stderr);
    return isAsked ? 0 : 2;
  }
  Benchmark benchmark(argv[1], mib * MiB, rounds);
  std::printf("%d MiB, median of %d rounds; the last three columns are the "
              "threads'\n%-34s %9s %9s %6s  %9s %9s %8s %8s %8s\n",
              mib, rounds, "", "plain ms", "ckpt ms", "ratio", "range",
              "extra MiB", "wall ms", "CPU ms", "MiB");
  const Scenario scenarios[] = {
      {"full save", 1, 1},
      {"1% changed, in one place", 0.01, 1},
      {"1% changed, in 100 places", 0.01, 100},
      {"1% changed, in 100 places, shared", 0.01, 100, CKPT_INCREMENTAL_SHARED},
      {"1% changed, a store's second save", 0.01, 100,
       CKPT_INCREMENTAL_INDEPENDENT, Scenario::SecondSave},
      {"full save, with a flush", 1, 1, CKPT_INCREMENTAL_INDEPENDENT,
       Scenario::Save, true},
      {"1% changed, with a flush", 0.01, 100, CKPT_INCREMENTAL_INDEPENDENT,
       Scenario::Save, true},
      {"asynchronous full save, blocked", 1, 1, CKPT_INCREMENTAL_INDEPENDENT,
       Scenario::SaveAsync},
      {"restore from the page cache", 1, 1, CKPT_INCREMENTAL_INDEPENDENT,
       Scenario::Restore}};
  for (const Scenario &scenario : scenarios)
    benchmark.run(scenario);
} catch (const std::exception &problem) {
  std::fprintf(stderr, "restart_bench: %s\n", problem.what());
  return 1;
}
