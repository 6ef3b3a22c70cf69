#include "skeleton/windows/translate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "skeleton/limits.hpp"
#include "skeleton/sampling/slices.hpp"

namespace skelcast::skeleton::windows {
namespace {

using matching::Call;
using matching::CallRef;

CollectiveKind kind_of(trace::Operation operation, bool varying) {
  using enum CollectiveKind;
  switch (operation) {
    case trace::Operation::broadcast:
      return broadcast;
    case trace::Operation::reduce:
      return reduce;
    case trace::Operation::allreduce:
      return allreduce;
    case trace::Operation::scan:
      return scan;
    case trace::Operation::reduce_scatter:
      return varying ? reduce_scatter : reduce_scatter_block;
    case trace::Operation::gather:
      return varying ? gatherv : gather;
    case trace::Operation::scatter:
      return varying ? scatterv : scatter;
    case trace::Operation::allgather:
      return varying ? allgatherv : allgather;
    case trace::Operation::alltoall:
      return varying ? alltoallv : alltoall;
    default:
      // Making a communicator, or opening or closing a shared file, mostly brings the members together.
      return barrier;
  }
}

class Translator {
 public:
  Translator(const matching::Run& run, const matching::Meeting& meeting, double scale, Catalogue& catalogue)
      : run_(&run),
        members_(run.members(meeting)),
        first_(&run.call(members_.front())),
        scale_(scale),
        catalogue_(&catalogue) {}

  std::vector<Operation> translate() {
    using enum trace::Operation;
    const trace::Operation operation = first_->operation;
    if (operation == send || operation == receive) return message();
    if (operation == file_read) return file_accesses(FileAction::read);
    if (operation == file_write) return file_accesses(FileAction::write);
    if (operation == file_sync) return file_accesses(FileAction::sync);
    if (!first_->collective || members_.size() == 1) return {};
    return collective();
  }

 private:
  /// `parts` of this size must fit one transfer.
  [[nodiscard]] std::uint64_t scaled(std::uint64_t bytes, std::size_t parts = 1) const {
    const double most = std::floor(static_cast<double>(limits::kTransferBytes) / static_cast<double>(parts));
    return static_cast<std::uint64_t>(std::min(std::ceil(static_cast<double>(bytes) * scale_), most));
  }

  [[nodiscard]] std::vector<Operation> message() const {
    const bool sender_first = first_->operation == trace::Operation::send;
    const CallRef sender = sender_first ? members_.front() : members_.back();
    const Call& call = run_->call(sender);
    const Operation send =
        Send{.peer = call.peer, .bytes = scaled(call.bytes), .synchronous = call.synchronous};
    const Operation receive = Receive{.peer = sender.rank, .bytes = scaled(call.bytes)};
    return sender_first ? std::vector{send, receive} : std::vector{receive, send};
  }

  [[nodiscard]] std::vector<Operation> file_accesses(FileAction action) const {
    const std::uint32_t file = catalogue_->file(members_.front().rank, *first_);
    const bool shared = catalogue_->is_shared(file);
    if (shared && action == FileAction::sync && !first_->collective) return {};

    std::vector<Operation> operations;
    for (const CallRef member : members_) {
      const Call& call = run_->call(member);
      const trace::FileAccess& traced = run_->rank(member.rank).detail_of(call).file;
      FileAccess access{.action = action,
                        .file = file,
                        .collective = shared && call.collective,
                        .bytes = scaled(call.bytes)};
      const bool strided = traced.block_bytes > 0 && traced.block_bytes < traced.stride_bytes &&
                           traced.stride_bytes <= limits::kTransferBytes;
      access.offset = std::min(traced.offset, limits::kFileOffset);
      if (strided) {
        access.block_bytes = traced.block_bytes;
        access.stride_bytes = traced.stride_bytes;
      } else if (scale_ < 1) {
        // Pieces that adjoined still do.
        access.offset = static_cast<std::uint64_t>(static_cast<double>(access.offset) * scale_);
      }
      operations.emplace_back(access);
    }
    return operations;
  }

  [[nodiscard]] std::vector<Operation> collective() const {
    const std::vector<Rank>& ranks = run_->communicators[first_->communicator].members;
    Collective common{.kind = kind_of(first_->operation,
                                      first_->varying && ranks.size() <= sampling::kWidestVaryingCollective),
                      .communicator = catalogue_->communicator(first_->communicator)};
    if (const auto root = std::ranges::find(ranks, first_->peer); root != ranks.end()) {
      common.root = static_cast<std::uint32_t>(root - ranks.begin());
    }
    if (has_blocks(common.kind)) return varying_collective(common, ranks);
    if (common.kind != CollectiveKind::barrier) common.bytes = scaled(common_block());
    return {members_.size(), common};
  }

  [[nodiscard]] std::uint64_t common_block() const {
    std::uint64_t sum = 0;
    for (const CallRef member : members_) sum += run_->call(member).bytes;
    const bool sums_its_blocks = first_->varying && first_->operation == trace::Operation::alltoall;
    const std::uint64_t blocks = members_.size() * (sums_its_blocks ? members_.size() : 1);
    return (sum + blocks - 1) / blocks;
  }

  [[nodiscard]] std::vector<Operation> varying_collective(const Collective& common,
                                                          const std::vector<Rank>& ranks) const {
    std::map<Rank, std::size_t> positions;
    for (const Rank rank : ranks) positions.emplace(rank, positions.size());

    std::vector<Collective> by_position(ranks.size(), common);
    std::vector<std::uint64_t> own_blocks(ranks.size());
    for (const CallRef member : members_) {
      const std::size_t position = positions.at(member.rank);
      own_blocks[position] = scaled(run_->call(member).bytes, ranks.size());
      if (common.kind == CollectiveKind::alltoallv) {
        by_position[position].blocks = sent_blocks(member, positions);
      }
    }

    std::vector<Operation> operations;
    for (const CallRef member : members_) {
      const std::size_t position = positions.at(member.rank);
      Collective own = by_position[position];
      if (common.kind == CollectiveKind::alltoallv) {
        own.bytes = std::reduce(own.blocks.begin(), own.blocks.end());
        for (const Collective& other : by_position) own.received_blocks.push_back(other.blocks[position]);
      } else {
        own.bytes = own_blocks[position];
        own.blocks = own_blocks;
      }
      operations.emplace_back(std::move(own));
    }
    return operations;
  }

  [[nodiscard]] std::vector<std::uint64_t> sent_blocks(CallRef member,
                                                       const std::map<Rank, std::size_t>& positions) const {
    const Call& call = run_->call(member);
    const std::vector<trace::Share>& shares = run_->rank(member.rank).detail_of(call).shares;
    std::vector<std::uint64_t> blocks(
        positions.size(), shares.empty() ? scaled(call.bytes / positions.size(), positions.size()) : 0);
    for (const trace::Share& share : shares) {
      const auto position = positions.find(share.peer);
      if (position != positions.end()) blocks[position->second] = scaled(share.sent_bytes, positions.size());
    }
    return blocks;
  }

  const matching::Run* run_;
  std::span<const CallRef> members_;
  const Call* first_;
  double scale_;
  Catalogue* catalogue_;
};

}  // namespace

std::vector<Operation> translate(const matching::Run& run, const matching::Meeting& meeting, double scale,
                                 Catalogue& catalogue) {
  return Translator(run, meeting, scale, catalogue).translate();
}

}  // namespace skelcast::skeleton::windows
