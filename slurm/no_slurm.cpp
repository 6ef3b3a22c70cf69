// Stands in for libslurm/ in a build that has only the offline commands.
#include "slurm/client.hpp"

#ifdef SKELCAST_WITHOUT_SLURM
std::unique_ptr<skelcast::slurm::Client> skelcast::slurm::connect() {
  throw SlurmError("this Skelcast was built with SKELCAST_SLURM=OFF, and has only the offline commands");
}
#endif
