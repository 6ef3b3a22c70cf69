// What the daemon reads in Slurm's own records, for settings and versions that the private cluster lacks.

#include <catch2/catch.hpp>

#include "slurm/libslurm/records.hpp"

namespace skelcast::test::slurm_records {

slurm_job_info_t waiting_job() {
  slurm_job_info_t job{};
  job.job_state = JOB_PENDING;
  job.site_factor = NICE_OFFSET;
  job.priority = 1;
  return job;
}

TEST_CASE("an update repeats the count of tasks that Slurm would otherwise work out afresh") {
  slurm_job_info_t job = waiting_job();
  job.num_tasks = 100;
  job.bitflags = JOB_NTASKS_SET;
  (GENERATE(true, false) ? job.ntasks_per_node : job.ntasks_per_tres) = 32;
  const auto tasks_sent = [&](bool updates_recount_tasks) {
    return slurm::to_slurm(slurm::from_slurm(job, {}, updates_recount_tasks), {}).num_tasks;
  };
  CHECK(tasks_sent(true) == 100);
  CHECK(tasks_sent(false) == NO_VAL);
  job.bitflags = 0;
  CHECK(tasks_sent(true) == NO_VAL);
}

TEST_CASE("a job that counts in cores has demands that only Slurm can judge") {
  slurm_job_info_t job = waiting_job();
  CHECK_FALSE(slurm::from_slurm(job, {}).request.has_layout_demands);
  SECTION("--ntasks-per-core") { job.ntasks_per_core = 1; }
  SECTION("--hint=nomultithread") { job.threads_per_core = 1; }
  CHECK(slurm::from_slurm(job, {}).request.has_layout_demands);
}

TEST_CASE("a job that was held has waited only since its release") {
  slurm_job_info_t job = waiting_job();
  job.submit_time = 1000;
  job.eligible_time = job.accrue_time = 90'000;
  CHECK(slurm::from_slurm(job, {}).begin == core::instant_at(90'000));
}

TEST_CASE("a node that is powered down can take jobs, and one that is merely silent cannot") {
  node_info_t node{};
  node.node_state = NODE_STATE_IDLE | NODE_STATE_NO_RESPOND;
  CHECK_FALSE(slurm::from_slurm(node).usable);
  node.node_state |= NODE_STATE_POWERED_DOWN;
  const core::SlurmNode asleep = slurm::from_slurm(node);
  CHECK(asleep.usable);
  CHECK(asleep.asleep);
  CHECK_FALSE(asleep.idle);
}

TEST_CASE("PrivateData and MinJobAge reach the daemon") {
  slurm_conf_t conf{};
  CHECK_FALSE(slurm::from_slurm(conf).jobs_are_private);
  conf.private_data = PRIVATE_DATA_JOBS;
  conf.min_job_age = 2;
  CHECK(slurm::from_slurm(conf).jobs_are_private);
  CHECK(slurm::from_slurm(conf).min_job_age == core::Seconds{2});
}

}  // namespace skelcast::test::slurm_records
