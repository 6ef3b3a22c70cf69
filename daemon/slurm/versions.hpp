// Where libslurm differs between releases.
#pragma once

#include <slurm/slurm.h>

#include <cstdint>

namespace skelcast::daemon {

inline std::uint32_t allocated_cpus_of(const node_info_t& node) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0)
  return node.alloc_cpus;
#else
  std::uint16_t cpus = 0;
  slurm_get_select_nodeinfo(node.select_nodeinfo, SELECT_NODEDATA_SUBCNT, NODE_STATE_ALLOCATED, &cpus);
  return cpus;
#endif
}

}  // namespace skelcast::daemon
