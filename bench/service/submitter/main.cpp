// submitter FIRST COUNT: submits jobs with scripts that all differ, several times as fast as sbatch can.
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <unistd.h>

#include <filesystem>
#include <string>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  slurm_init(nullptr);
  std::string directory = std::filesystem::current_path();
  std::string variable = "PATH=/usr/bin";
  char* environment = variable.data();
  const auto first = static_cast<std::uint32_t>(std::stoul(argv[1]));
  for (std::uint32_t job = first; job < first + std::stoul(argv[2]); ++job) {
    std::string name = "case" + std::to_string(job % 20);
    std::string script = "#!/bin/bash\nsrun lmp -in " + std::to_string(job) + ".in\n";
    job_desc_msg_t request;
    slurm_init_job_desc_msg(&request);
    request.name = name.data();
    request.script = script.data();
    request.work_dir = directory.data();
    request.environment = &environment;
    request.env_size = 1;
    request.num_tasks = request.min_cpus = 2;
    request.time_limit = 60 + job % 7 * 60;
    request.user_id = ::getuid();
    request.group_id = ::getgid();
    submit_response_msg_t* reply = nullptr;
    if (slurm_submit_batch_job(&request, &reply) != SLURM_SUCCESS) {
      slurm_perror("submitter");
      return 1;
    }
    slurm_free_submit_response_response_msg(reply);
  }
}
