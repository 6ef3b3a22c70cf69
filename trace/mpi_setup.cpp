#include "trace/mpi_setup.hpp"

#include <algorithm>
#include <climits>
#include <initializer_list>

namespace skelcast::trace {
namespace {

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [punctuation](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || punctuation.find(letter) != std::string_view::npos;
  });
}

/// These choose among the components that the MPI's own installation holds.
bool selects_components(std::string_view name) {
  return is_among(name, {"OMPI_MCA_pml",
                         "OMPI_MCA_btl",
                         "OMPI_MCA_mtl",
                         "OMPI_MCA_coll",
                         "OMPI_MCA_osc",
                         "OMPI_MCA_smsc",
                         "OMPI_MCA_io",
                         "OMPI_MCA_fcoll",
                         "OMPI_MCA_mtl_ofi_provider_include",
                         "OMPI_MCA_mtl_ofi_provider_exclude",
                         "OMPI_MCA_opal_common_ofi_provider_include",
                         "OMPI_MCA_opal_common_ofi_provider_exclude",
                         "UCX_TLS",
                         "FI_PROVIDER",
                         "MPIR_CVAR_CH4_NETMOD",
                         "MPIR_CVAR_NEMESIS_NETMOD",
                         "MPIR_CVAR_OFI_USE_PROVIDER",
                         "I_MPI_FABRICS",
                         "I_MPI_OFI_PROVIDER",
                         "I_MPI_SHM"});
}

bool names_interfaces(std::string_view name) {
  return is_among(
      name, {"OMPI_MCA_btl_tcp_if_include", "OMPI_MCA_btl_tcp_if_exclude", "OMPI_MCA_btl_openib_if_include",
             "OMPI_MCA_btl_openib_if_exclude", "UCX_NET_DEVICES", "FI_TCP_IFACE", "FI_SOCKETS_IFACE",
             "FI_VERBS_IFACE", "MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE", "MV2_IBA_HCA"});
}

bool tunes_open_mpi(std::string_view parameter) {
  return is_among(parameter, {"mpi_yield_when_idle",
                              "mpi_leave_pinned",
                              "btl_tcp_links",
                              "btl_tcp_sndbuf",
                              "btl_tcp_rcvbuf",
                              "btl_tcp_eager_limit",
                              "btl_sm_eager_limit",
                              "btl_vader_eager_limit",
                              "btl_vader_single_copy_mechanism",
                              "btl_openib_eager_limit",
                              "btl_openib_allow_ib",
                              "pml_ucx_priority",
                              "coll_hcoll_enable",
                              "coll_ucc_enable",
                              "coll_ucc_priority",
                              "coll_han_priority",
                              "coll_tuned_use_dynamic_rules",
                              "coll_tuned_allgather_algorithm",
                              "coll_tuned_allreduce_algorithm",
                              "coll_tuned_alltoall_algorithm",
                              "coll_tuned_alltoallv_algorithm",
                              "coll_tuned_barrier_algorithm",
                              "coll_tuned_bcast_algorithm",
                              "coll_tuned_reduce_algorithm"});
}

/// With Intel MPI, MVAPICH and Cray MPICH.
bool tunes_mpich(std::string_view name) {
  return is_among(name, {"MPIR_CVAR_NOLOCAL",
                         "MPIR_CVAR_ASYNC_PROGRESS",
                         "MPIR_CVAR_CH3_EAGER_MAX_MSG_SIZE",
                         "MPIR_CVAR_ALLGATHER_INTRA_ALGORITHM",
                         "MPIR_CVAR_ALLREDUCE_INTRA_ALGORITHM",
                         "MPIR_CVAR_ALLTOALL_INTRA_ALGORITHM",
                         "MPIR_CVAR_BARRIER_INTRA_ALGORITHM",
                         "MPIR_CVAR_BCAST_INTRA_ALGORITHM",
                         "MPIR_CVAR_REDUCE_INTRA_ALGORITHM",
                         "I_MPI_WAIT_MODE",
                         "I_MPI_SPIN_COUNT",
                         "I_MPI_THREAD_YIELD",
                         "I_MPI_ADJUST_ALLGATHER",
                         "I_MPI_ADJUST_ALLREDUCE",
                         "I_MPI_ADJUST_ALLTOALL",
                         "I_MPI_ADJUST_ALLTOALLV",
                         "I_MPI_ADJUST_BARRIER",
                         "I_MPI_ADJUST_BCAST",
                         "I_MPI_ADJUST_REDUCE",
                         "MV2_USE_SHARED_MEM",
                         "MV2_SMP_USE_CMA",
                         "MV2_IBA_EAGER_THRESHOLD",
                         "MPICH_SMP_SINGLE_COPY_MODE",
                         "MPICH_OFI_NIC_POLICY"});
}

bool tunes_transport(std::string_view name) {
  constexpr std::string_view kOpenMpi = "OMPI_MCA_";
  if (name.starts_with(kOpenMpi)) return tunes_open_mpi(name.substr(kOpenMpi.size()));
  if (tunes_mpich(name)) return true;
  return is_among(name, {"UCX_RNDV_THRESH", "UCX_RNDV_SCHEME", "UCX_ZCOPY_THRESH", "UCX_BCOPY_THRESH",
                         "UCX_MAX_RNDV_RAILS", "UCX_MAX_EAGER_RAILS", "UCX_IB_GID_INDEX", "UCX_IB_SL",
                         "UCX_IB_TRAFFIC_CLASS", "UCX_IB_PCI_RELAXED_ORDERING", "UCX_UNIFIED_MODE",
                         "UCX_MEMTYPE_CACHE", "FI_MR_CACHE_MONITOR", "FI_OFI_RXM_BUFFER_SIZE",
                         "FI_OFI_RXM_SAR_LIMIT", "FI_CXI_RX_MATCH_MODE", "FI_EFA_USE_DEVICE_RDMA"});
}

}  // namespace

bool locates_installation(std::string_view name) {
  return is_among(name, {"OPAL_PREFIX", "I_MPI_ROOT", "FI_PROVIDER_PATH"});
}

bool is_transport_setting(std::string_view name, std::string_view value) {
  constexpr std::size_t kLongestValue = 256;
  if (value.size() > kLongestValue) return false;
  if (locates_installation(name)) return value.starts_with('/') && is_made_of(value, "/_.+-:");
  // Only a subnet, such as 10.0.0.0/8, needs a slash.
  if (names_interfaces(name)) return is_made_of(value, "_,^.:-/") && !value.starts_with('/');
  return (selects_components(name) || tunes_transport(name)) && is_made_of(value, "_,^.:;-");
}

bool is_plain_path(std::string_view path) {
  return path.starts_with('/') && path.size() < PATH_MAX && is_made_of(path, "/_.+-@=,~%#");
}

bool names_mpi_library(std::string_view path, MpiAbi abi) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return is_plain_path(path) && (abi == MpiAbi::mpich || name == kOpenMpiLibraryName);
}

bool is_well_formed(const MpiSetup& setup) {
  return setup.abi <= MpiAbi::mpich &&
         (setup.library.empty() || names_mpi_library(setup.library, setup.abi)) &&
         setup.library_path.size() <= kMaxLibraryDirectories &&
         std::ranges::all_of(setup.library_path, is_plain_path) &&
         std::ranges::all_of(setup.settings, [](const auto& entry) {
           return is_transport_setting(entry.first, entry.second);
         });
}

}  // namespace skelcast::trace
