// One call of skelcast-worker, and its reply. A user may have subverted the worker, so the reply is read in
// place: unpacking would let a few bytes of shared offsets fill the daemon's memory.
#pragma once

#include "worker/messages.hpp"
#include "worker/worker.hpp"

namespace skelcast::worker {

class Reply {
 public:
  Reply(core::UserId user, wire::RequestT request);
  Reply(const Reply&) = delete;
  Reply& operator=(const Reply&) = delete;

  [[nodiscard]] std::vector<Recognised> recognised(std::size_t count) const;
  [[nodiscard]] std::vector<InputCheck> input_checks(std::size_t count) const;
  [[nodiscard]] core::SeenFiles files() const;
  [[nodiscard]] std::vector<std::string> programs() const;
  [[nodiscard]] std::vector<EncodedSkeleton> skeletons() const;
  [[nodiscard]] std::vector<core::OrAbstention<core::RuntimeDistribution>> runtimes(std::size_t count) const;
  [[nodiscard]] std::optional<Bearing> bearing() const;
  [[nodiscard]] std::vector<std::string> remarks() const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::string bytes() const { return flatbuffers::GetString(reply_->bytes()); }
  [[nodiscard]] bool input_was_edited() const { return reply_->input_was_edited(); }
  [[nodiscard]] bool was_seen() const { return reply_->was_seen(); }
  [[nodiscard]] bool may_not_run() const { return reply_->may_not_run(); }

 private:
  std::string buffer_;
  const wire::Reply* reply_ = nullptr;
};

}  // namespace skelcast::worker
