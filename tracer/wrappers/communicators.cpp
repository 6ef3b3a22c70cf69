// The making and freeing of communicators.
#include <numeric>
#include <optional>
#include <tuple>
#include <vector>

#include "tracer/wrappers/hooks.hpp"

namespace skelcast::tracer {
namespace {

/// Open MPI translates ranks in time proportional to the product of the groups' sizes.
constexpr std::int64_t kMaxTranslationSteps = std::int64_t{1} << 26U;

class GroupOf {
 public:
  GroupOf(MPI_Comm comm, int (*get)(MPI_Comm, MPI_Group*)) { get(comm, &group_); }
  GroupOf(const GroupOf&) = delete;
  GroupOf& operator=(const GroupOf&) = delete;
  ~GroupOf() { PMPI_Group_free(&group_); }

  /// Nothing when a member is outside the launch, or finding out would hold the job up.
  [[nodiscard]] std::optional<std::vector<Rank>> world_ranks() const {
    const GroupOf world{MPI_COMM_WORLD, PMPI_Comm_group};
    if (std::int64_t{size()} * world.size() > kMaxTranslationSteps) return std::nullopt;

    std::vector<int> own(static_cast<std::size_t>(size()));
    std::iota(own.begin(), own.end(), 0);
    std::vector<Rank> ranks(own.size());
    PMPI_Group_translate_ranks(group_, size(), own.data(), world.group_, ranks.data());
    if (std::ranges::count(ranks, MPI_UNDEFINED) != 0) return std::nullopt;
    return ranks;
  }

 private:
  [[nodiscard]] int size() const {
    int members = 0;
    PMPI_Group_size(group_, &members);
    return members;
  }

  MPI_Group group_ = MPI_GROUP_NULL;
};

void follow(Call& call, MPI_Comm made, const Communicator* parent) {
  if (made == MPI_COMM_NULL) return;
  call.communicators().remove(handle_of(made));

  int inter = 0;
  int own_rank = 0;
  PMPI_Comm_test_inter(made, &inter);
  PMPI_Comm_rank(made, &own_rank);
  auto local = GroupOf{made, PMPI_Comm_group}.world_ranks();
  auto remote = inter != 0 ? GroupOf{made, PMPI_Comm_remote_group}.world_ranks() : std::vector<Rank>{};
  if (local && remote) {
    call.communicators().add(handle_of(made), parent, {std::move(*local), std::move(*remote), own_rank});
  }
}

/// Returns the parent, which stays valid whatever happens to the table.
Communicators::Shared record_creation(Call& call, MPI_Comm parent, const MPI_Request* request) {
  Communicators::Shared communicator = call.communicator(handle_of(parent));
  if (communicator) call.collective(*communicator, {Operation::create_communicator}, new_request(request));
  return communicator;
}

/// A duplicate is never asked about, because that of MPI_Comm_idup is not ready yet.
void describe_duplicate(Call& call, MPI_Comm parent, const MPI_Comm* made, const MPI_Request* request) {
  if (const auto communicator = record_creation(call, parent, request)) {
    call.communicators().add_duplicate(handle_of(*made), *communicator);
  }
}

void describe_duplicate_with_info(Call& call, MPI_Comm parent, MPI_Info /*info*/, const MPI_Comm* made) {
  describe_duplicate(call, parent, made, nullptr);
}

/// Every constructor takes the parent first and the new communicator last.
template <bool WholeParentTakesPart>
struct Create {
  static int run(FunctionCount& function, auto next, MPI_Comm parent, auto... others) {
    const auto invoke = [&] { return next(parent, others...); };
    const MPI_Comm* made = std::get<sizeof...(others) - 1>(std::tuple{others...});
    return timed(function, invoke, [&](Call& call) {
      if constexpr (WholeParentTakesPart) {
        follow(call, *made, record_creation(call, parent, nullptr).get());
      } else if (*made != MPI_COMM_NULL) {
        // Those that take part are exactly the members of the result.
        follow(call, *made, nullptr);
        record_creation(call, *made, nullptr);
      }
    });
  }
};

void describe_comm_free(Call& call, Handle freed) { call.communicators().remove(freed); }

}  // namespace

void wrap_communicators(Interposer& interposer) {
  SKELCAST_WRAP(interposer, Comm_dup, Blocking<describe_duplicate>);
  SKELCAST_WRAP(interposer, Comm_idup, After<describe_duplicate>);
  SKELCAST_WRAP(interposer, Comm_dup_with_info, After<describe_duplicate_with_info>);
  SKELCAST_WRAP(interposer, Comm_split, Create<true>);
  SKELCAST_WRAP(interposer, Comm_split_type, Create<true>);
  SKELCAST_WRAP(interposer, Comm_create, Create<true>);
  SKELCAST_WRAP(interposer, Cart_create, Create<true>);
  SKELCAST_WRAP(interposer, Cart_sub, Create<true>);
  SKELCAST_WRAP(interposer, Graph_create, Create<true>);
  SKELCAST_WRAP(interposer, Dist_graph_create, Create<true>);
  SKELCAST_WRAP(interposer, Dist_graph_create_adjacent, Create<true>);
  SKELCAST_WRAP(interposer, Intercomm_merge, Create<true>);
  SKELCAST_WRAP(interposer, Comm_create_group, Create<false>);
  SKELCAST_WRAP(interposer, Intercomm_create, Create<false>);
  SKELCAST_WRAP(interposer, Comm_free, Releasing<describe_comm_free>);
  SKELCAST_WRAP(interposer, Comm_disconnect, Releasing<describe_comm_free>);
}

}  // namespace skelcast::tracer
