// An optimistic discrete-event simulation (Time Warp). Each thread runs the
// events of its airport without waiting for the others. If a plane turns up in
// its past, it undoes the later events, and cancels the planes that those sent
// on.

#include <ckpt/history.hpp>

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

constexpr int Airports = 4, Planes = 12;
constexpr long EndOfTime = 4000;

struct Event {
  long time;
  int plane, airport;
  bool operator<(const Event &other) const {
    return std::tie(time, plane) < std::tie(other.time, other.plane);
  }
};

/// The model knows nothing of rollbacks.
struct Airport {
  Event land(Event event) {
    runwayFreeAt = std::max(runwayFreeAt, event.time) + 2;
    hash = hash * 1000003 + ++visits[event.plane] * event.time;
    return {runwayFreeAt + 1 + long(hash % 17), event.plane,
            int(hash / 17 % Airports)};
  }

  long runwayFreeAt = 0;
  unsigned long hash = 0;
  std::map<int, long> visits;
};

struct Process {
  struct Message {
    Event event;
    bool cancels;
  };
  struct Done {
    Event event, sent;
  };

  void send(Message message) {
    std::lock_guard lock(mutex);
    inbox.push_back(message);
  }

  Airport airport;
  ckpt::History history;
  std::multiset<Event> pending;
  std::vector<Done> done; ///< One for each step of the history.
  long undone = 0;
  std::mutex mutex;
  std::vector<Message> inbox;
};
static Process *processes;

static void readInbox(Process &self) {
  std::unique_lock lock(self.mutex);
  std::vector<Process::Message> messages = std::exchange(self.inbox, {});
  lock.unlock();
  for (auto [event, cancels] : messages) {
    for (; !self.done.empty() && !(self.done.back().event < event);
         self.done.pop_back()) {
      self.undone += long(self.history.undo());
      auto [undone, sent] = self.done.back();
      self.pending.insert(undone);
      processes[sent.airport].send({sent, /*cancels=*/true});
    }
    if (cancels)
      self.pending.erase(self.pending.find(event));
    else
      self.pending.insert(event);
  }
}

static void runAhead(Process &self) {
  for (int i = 0; i != 20; ++i) {
    readInbox(self);
    if (self.pending.empty() || self.pending.begin()->time >= EndOfTime)
      return;
    Event event = self.pending.extract(self.pending.begin()).value();
    CKPT_PRESERVE Event sent;
    self.history.record([&] { sent = self.airport.land(event); });
    self.done.push_back({event, sent});
    processes[sent.airport].send({sent, /*cancels=*/false});
  }
}

/// No event can arrive before the earliest one that is waiting. So the steps
/// before that time, which is returned, are final.
static long forgetFinalSteps() {
  long earliest = EndOfTime;
  std::for_each(processes, processes + Airports, [&](Process &process) {
    for (const Process::Message &message : process.inbox)
      earliest = std::min(earliest, message.event.time);
    if (!process.pending.empty())
      earliest = std::min(earliest, process.pending.begin()->time);
  });
  std::for_each(processes, processes + Airports, [&](Process &process) {
    auto &done = process.done;
    auto end = std::find_if(done.begin(), done.end(), [&](auto &step) {
      return step.event.time >= earliest;
    });
    process.history.forget(end - done.begin());
    done.erase(done.begin(), end);
  });
  return earliest;
}

int main() {
  std::vector<Process> all(Airports);
  processes = all.data();
  Airport sequential[Airports];
  std::set<Event> queue;
  for (int plane = 0; plane != Planes; ++plane) {
    Event first = {plane, plane, plane % Airports};
    queue.insert(first);
    all[first.airport].pending.insert(first);
  }
  while (queue.begin()->time < EndOfTime) {
    Event event = queue.extract(queue.begin()).value();
    queue.insert(sequential[event.airport].land(event));
  }

  while (forgetFinalSteps() < EndOfTime) {
    std::thread threads[Airports];
    for (int i = 0; i != Airports; ++i)
      threads[i] = std::thread(runAhead, std::ref(all[i]));
    for (std::thread &thread : threads)
      thread.join();
  }

  long undone = 0;
  bool isSame = true;
  for (int i = 0; i != Airports; ++i) {
    undone += all[i].undone;
    isSame &= all[i].airport.hash == sequential[i].hash &&
              all[i].airport.visits == sequential[i].visits;
  }
  std::printf("%ld events undone: %s the sequential result\n", undone,
              isSame ? "exactly" : "NOT");
  return !isSame;
}
