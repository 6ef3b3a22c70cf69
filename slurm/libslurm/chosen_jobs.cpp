#include "slurm/libslurm/chosen_jobs.hpp"

#include <slurm/slurm_errno.h>

#include <cerrno>
#include <vector>

#ifdef SKELCAST_HAS_SLURM_SOURCE
// These C headers name a field after the C++ keyword, and join a string and a macro's argument without a
// space.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wreserved-user-defined-literal"
#endif
#define operator operator_field
extern "C" {
#include "config.h"
#include "src/common/slurm_protocol_api.h"
}
#undef operator
#endif

namespace skelcast::slurm {

#ifdef SKELCAST_HAS_SLURM_SOURCE
int load_chosen_jobs(std::span<const core::JobId> ids, job_info_msg_t** jobs) {
  std::vector<std::uint32_t> numbers;
  numbers.reserve(ids.size());
  job_info_request_msg_t wanted{.show_flags = SHOW_ALL | SHOW_LOCAL, .job_ids = slurm_list_create(nullptr)};
  for (const core::JobId id : ids) slurm_list_append(wanted.job_ids, &numbers.emplace_back(core::raw(id)));
  slurm_msg_t request;
  slurm_msg_t reply;
  slurm_msg_t_init(&request);
  slurm_msg_t_init(&reply);
  request.msg_type = REQUEST_JOB_INFO;
  request.data = &wanted;
  const int status = slurm_send_recv_controller_msg(&request, &reply, nullptr);
  slurm_list_destroy(wanted.job_ids);
  if (status < 0) return SLURM_ERROR;
  if (reply.msg_type == RESPONSE_JOB_INFO) {
    *jobs = static_cast<job_info_msg_t*>(reply.data);
    return SLURM_SUCCESS;
  }
  const int cause = reply.msg_type == RESPONSE_SLURM_RC
                        ? static_cast<int>(static_cast<return_code_msg_t*>(reply.data)->return_code)
                        : SLURM_UNEXPECTED_MSG_ERROR;
  slurm_free_msg_members(&reply);
  errno = cause;
  return SLURM_ERROR;
}
#else
int load_chosen_jobs(std::span<const core::JobId> /*ids*/, job_info_msg_t** /*jobs*/) {
  errno = ESLURM_NOT_SUPPORTED;
  return SLURM_ERROR;
}
#endif

}  // namespace skelcast::slurm
