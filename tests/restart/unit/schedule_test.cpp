// What ckpt_due advises. The clocks are stand-ins, which only the tests move.

#include "restart/store/schedule.h"
#include "scratch.h"

#include <csignal>
#include <sys/syscall.h>
#include <unistd.h>

/// While this is above 0, it is the time on every clock.
static double pretendedTime;

extern "C" int clock_gettime(clockid_t clock, timespec *time) noexcept {
  if (pretendedTime == 0)
    return syscall(SYS_clock_gettime, clock, time);
  *time = {time_t(pretendedTime), 0};
  return 0;
}

namespace {

class Due : public Scratch {
protected:
  static constexpr int64_t Start = 2'000'000'000;

  ~Due() override { pretendedTime = 0; }

  /// Draws a job of \p steps steps of 10 s, whose saves take 2 s. A step is 's'
  /// if it saves, and 'X' if it also stops.
  std::string run(int steps) {
    pretendedTime = Start;
    ckpt::restart::Schedule schedule;
    std::string picture;
    while (steps-- > 0 && picture.find('X') == picture.npos) {
      pretendedTime += 10;
      picture += ".sX"[schedule.advise(options)];
      if (picture.back() != '.') {
        pretendedTime += 2;
        schedule.noteSave(2);
      }
    }
    return picture;
  }

  ckpt::restart::Options options;
};

TEST_F(Due, ByStepsOrElseSecondsOrElseTheOptimum) {
  // The root of 2 * 2 * 380 is 39 s. The first save measures the 2.
  options.mtbf = 380;
  EXPECT_EQ(run(10), "s...s...s.");
  options.interval = 25;
  EXPECT_EQ(run(10), "..s..s..s.");
  options.every = 2;
  EXPECT_EQ(run(10), ".s.s.s.s.s");
}

TEST_F(Due, StopsWhileThereIsTimeToSave) {
  options.mtbf = 0;
  EXPECT_EQ(run(4), "....");
  options.timeLimit = 63;
  EXPECT_EQ(run(10), "s...X");
  options.deadline = Start + 45;
  EXPECT_EQ(run(10), "s.X");
}

volatile sig_atomic_t programSaw;

TEST_F(Due, StopsOnASignalThatTheProgramStillSees) {
  void (*own)(int) = [](int) { programSaw = 1; };
  std::signal(SIGUSR2, own);
  setEnvironment("CKPT_STOP_SIGNAL", "SIGUSR2");
  setEnvironment("CKPT_INTERVAL", "3600");
  for (int run = 0; run < 2; ++run) {
    start(1);
    EXPECT_EQ(ckpt_due(store), CKPT_DUE_NOTHING);
    std::raise(SIGUSR2);
    EXPECT_EQ(ckpt_due(store), CKPT_DUE_SAVE_AND_STOP);
  }
  EXPECT_EQ(programSaw, 1);
  close();
  EXPECT_EQ(std::signal(SIGUSR2, SIG_DFL), own);
}

TEST_F(Due, RefusesWhatCannotWork) {
  start(1);
  EXPECT_FAILS(ckpt_set_option(store, CKPT_OPTION_STOP_SIGNAL, SIGKILL),
               CKPT_ERROR_USAGE, "cannot be caught");
  EXPECT_FAILS(ckpt_set_option(store, CKPT_OPTION_DEADLINE, 3600),
               CKPT_ERROR_USAGE, "set CKPT_OPTION_TIME_LIMIT");
  setEnvironment("CKPT_STOP_SIGNAL", "USR9");
  EXPECT_FAILS(ckpt_open((top / "other").c_str()), nullptr, "such as USR1");
}

} // namespace
