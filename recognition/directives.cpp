#include "recognition/directives.hpp"

#include <utility>

#include "recognition/launch_line.hpp"
#include "recognition/sbatch_options.hpp"

namespace skelcast::recognition {
namespace {

void apply_directive(std::string_view name, std::string_view value, Directives& directives) {
  JobContext& context = directives.context;
  core::JobRequest& request = context.request;
  const bool counts_tasks =
      (name.starts_with("ntasks") || shell::among(name, "nodes tasks-per-node")) && name != "ntasks-per-core";
  if (counts_tasks && !shell::among(value, "1 1-1") && !context.parallel()) request.processors *= 2;
  request.heterogeneous |= shell::among(name, "hetjob packjob");
  request.array |= name == "array";
  request.signalled |= name == "signal";
  request.has_time_min |= name == "time-min";
  request.prefers_features |= name == "prefer";
  if (shell::among(name, "nodelist nodefile")) request.required_nodes = value;
  if (name == "gres" || name.starts_with("gpus"))
    core::add_gres(request.gres, name == "gres" ? value : "gpu");
  request.container |= name.starts_with("container");
  if (shell::among(name, "container container-image"))
    directives.image = local_image("--" + std::string(name), shell::Value::literal(value));
  if (name == "input") directives.input = value;
  if (shell::among(name, "input export-file") || name.starts_with("container") ||
      (name == "export" && value.find('=') != std::string_view::npos))
    directives.given = directives.given.with(name).with(value);
  if (name == "job-name" && context.job_name.empty()) context.job_name = value;
  if (name == "chdir") directives.chdir = value;
}

}  // namespace

Directives read_directives(std::string_view script, JobContext context) {
  Directives directives{.context = std::move(context)};
  for (const auto& [name, value] : options_in_script(script)) apply_directive(name, value, directives);
  return directives;
}

}  // namespace skelcast::recognition
