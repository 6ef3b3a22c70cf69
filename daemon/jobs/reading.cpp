#include "daemon/jobs/reading.hpp"

#include <spdlog/spdlog.h>

namespace skelcast::daemon {
namespace {

void recognise_scripts(const std::vector<ReadingOrder>& orders, const Surroundings& surroundings,
                       std::vector<Attempt<Reading>>& attempts) {
  constexpr std::size_t kMostBytesAtOnce = 16 << 20;
  std::vector<worker::ScriptQuery> queries;
  std::vector<Attempt<Reading>*> asked;
  std::size_t bytes = 0;
  const auto ask = [&] {
    if (queries.empty()) return;
    auto all = surroundings.worker.recognise(orders.front().job.request.user, std::exchange(queries, {}));
    for (std::size_t index = 0; index < all.size(); ++index)
      asked[index]->value = {std::make_shared<const worker::Recognised>(std::move(all[index]))};
    asked.clear();
    bytes = 0;
  };
  for (std::size_t index = 0; index < orders.size(); ++index) {
    const ReadingOrder& order = orders[index];
    if (order.known) attempts[index].value = {order.known};
    if (order.known) continue;
    try {
      slurm::Client& slurm = surroundings.slurm;
      queries.push_back(
          {order.may_call ? slurm.script(order.script_of) : slurm.saved_script(order.script_of), order.job});
      asked.push_back(&attempts[index]);
      bytes += queries.back().script.size();
    } catch (const std::runtime_error& error) {
      attempts[index].error = error.what();
    }
    if (bytes > kMostBytesAtOnce) ask();
  }
  ask();
}

}  // namespace

std::vector<Attempt<Reading>> carry_out(const std::vector<ReadingOrder>& orders,
                                        const Surroundings& surroundings, const Sightings& sightings) {
  const core::UserId owner = orders.front().job.request.user;
  std::vector<Attempt<Reading>> attempts(orders.size());
  recognise_scripts(orders, surroundings, attempts);

  std::vector<worker::InputQuery> queries;
  std::vector<Reading*> asked;
  for (std::size_t index = 0; index < orders.size(); ++index) {
    std::optional<Reading>& reading = attempts[index].value;
    if (!reading) continue;
    const recognition::Recognition& script = reading->recognised->script;
    queries.push_back({script.inputs, orders[index].runs, sightings.files_of(owner, script)});
    asked.push_back(&*reading);
  }
  if (queries.empty()) return attempts;
  try {
    std::vector<worker::InputCheck> checks = surroundings.worker.check_inputs(owner, queries);
    for (std::size_t index = 0; index < checks.size(); ++index)
      asked[index]->check = std::move(checks[index]);
  } catch (const std::runtime_error& error) {
    if (orders.size() > 1) throw;
    spdlog::warn("job {}: cannot read its inputs: {}", core::raw(orders.front().script_of), error.what());
    asked.front()->check.fingerprint.complete = false;
  }
  return attempts;
}

}  // namespace skelcast::daemon
