// Transactions. A payment claims each account as it comes to it, and changes it
// in place. If another thread has the next one, the payment rolls back and
// starts again, so locks need no order and cannot deadlock.

#include "ownership.h"

#include <ckpt/ckpt.hpp>

#include <algorithm>
#include <array>
#include <cstdio>

constexpr int Payments = 1000;

struct Account {
  long balance = 1000;
  std::vector<int> history;
};
using Bank = std::array<Owned<Account>, 16>;

/// Moves a tenth of a balance, so order matters. Returns false on a conflict.
static bool pay(Bank &bank, int payment, Claims &claims) {
  Account *from = claims.claim(bank[payment % 17 % bank.size()]);
  if (!from)
    return false;
  long amount = from->balance / 10;
  from->balance -= amount;
  from->history.push_back(payment);

  nap(); // Makes conflicts likely.
  Account *to = claims.claim(bank[payment * 7 % 19 % bank.size()]);
  if (!to)
    return false;
  to->balance += amount;
  to->history.push_back(payment);
  return true;
}

static std::array<int, Payments> commitOrder;
static std::atomic<int> commits = 0, rollbacks = 0;

static bool transact(Bank &bank, int payment) {
  Claims claims;
  if (!ckpt::attempt([&] { return pay(bank, payment, claims); }))
    return false;
  commitOrder[commits++] = payment;
  return true;
}

int main() {
  static Bank parallel, sequential;
  inParallel(Payments, [](int payment) {
    // Waiting longer each time keeps two payments from colliding for ever.
    for (int tries = 1; !transact(parallel, payment); tries++, rollbacks++)
      nap((1 + payment % 8) * tries);
  });

  for (int payment : commitOrder) {
    Claims claims;
    pay(sequential, payment, claims);
  }
  bool same = std::equal(parallel.begin(), parallel.end(), sequential.begin(),
                         [](auto &a, auto &b) {
                           return a.value.balance == b.value.balance &&
                                  a.value.history == b.value.history;
                         });
  std::printf("%d payments, %d rollbacks: %s the sequential result\n", Payments,
              rollbacks.load(), same ? "exactly" : "NOT");
  return !same;
}
