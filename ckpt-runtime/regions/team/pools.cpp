// Lets the threads of the program's own pools work in a region.

#include "regions/team/team.h"
#include "support/failure.h"

using namespace ckpt::rt;

/// An exception that is older than the team would die in a context that does
/// not know it. OpenMP's constructs end before a handler does, but this team
/// may not.
static bool hasException() {
  const Array<Action> &actions = context().actions;
  return context().rescue &&
         std::any_of(actions.begin(), actions.end(), [](const Action &action) {
           return action.kind == Action::Exception;
         });
}

ckpt_region ckpt_share_region() noexcept {
  if (!isRegionOpen())
    return {};
  addTakenClones();
  if (!isSharedRegion() && hasException())
    __ckpt_unknown("'ckpt_share_region' while one of its exceptions was alive");
  Team &team = Team::share();
  publishToTeam();
  return team.handle();
}

void ckpt_run_in(ckpt_region region, void (*work)(void *), void *argument) {
  if (!work)
    fail("ckpt_run_in was given null work");
  if (!region.team)
    return (isRegionOpen() ? cloneOf(work) : work)(argument);
  auto call = std::pair(work, argument);
  auto runClone = [](void *pair) {
    auto [work, argument] = *static_cast<decltype(call) *>(pair);
    cloneOf(work)(argument);
  };
  if (!Team::run(region, runClone, &call))
    fail("ckpt_run_in was given a region that has ended. Wait for the work "
         "before "
         "try_commit");
}
