// Files are read and written here, with the caller's rights. The daemon never opens a path that a user names.
#include "cli/cache_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "cli/answer_fields.hpp"
#include "cli/daemon_client.hpp"
#include "core/files.hpp"
#include "rpc/admission.hpp"

namespace skelcast::cli::cache_command {
namespace {

using nlohmann::json;
using std::filesystem::path;

constexpr std::size_t kMaxUploadBytes = 64 << 20;
constexpr const char* kSkeletonExtension = ".skel";

/// Keeps a long series of requests under the daemon's rate limit.
void pace(std::size_t done) {
  const rpc::Limits limits;
  if (static_cast<double>(done) < limits.burst_per_user / 2) return;
  std::this_thread::sleep_for(std::chrono::duration<double>(1 / limits.requests_per_second_per_user));
}

json upload(const path& file, const json& arguments) {
  std::string bytes = core::read_file(file, kMaxUploadBytes);
  try {
    return exchange_with_daemon("cache.add", arguments, std::move(bytes)).document;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot add {}: {}", file.string(), error.what()));
  }
}

json download(const std::string& id, const std::optional<path>& named) {
  DaemonAnswer answer = exchange_with_daemon("cache.export", {{"id", id}}, {});
  const path file = named.value_or(field::text(answer.document.at("id")) + kSkeletonExtension);
  core::replace_file(file, answer.attachment);
  answer.document["file"] = file.string();
  return std::move(answer.document);
}

json download_all(const path& folder) {
  const json skeletons = ask_daemon("cache.list").at("skeletons");
  json written = json::array();
  Progress progress;
  std::filesystem::create_directories(folder);
  for (const json& skeleton : skeletons) {
    progress.show(fmt::format("exporting {} of {}", written.size() + 1, skeletons.size()));
    const std::string id = field::text(skeleton.at("id"));
    const path owners_folder = folder / field::text(skeleton.at("user"));
    std::filesystem::create_directory(owners_folder);
    written.push_back(download(id, owners_folder / (id + kSkeletonExtension)));
    pace(written.size());
  }
  return written;
}

std::vector<path> skeleton_files(const std::vector<std::string>& places) {
  std::vector<path> files;
  for (const std::string& place : places) {
    if (!std::filesystem::is_directory(place)) {
      files.emplace_back(place);
      continue;
    }
    for (const auto& entry : std::filesystem::recursive_directory_iterator(place)) {
      if (entry.path().extension() == kSkeletonExtension) files.push_back(entry.path());
    }
  }
  if (files.empty())
    throw std::runtime_error(fmt::format("{} holds no *{} file", places.front(), kSkeletonExtension));
  std::ranges::sort(files);
  return files;
}

}  // namespace

void declare_add(Options options) {
  const auto file = options.argument<std::string>("FILE", "A skeleton");
  const auto job =
      options.option<std::uint32_t>("--job", "Use it for jobs that do the same work as this one");
  const auto user = options.option<std::string>("-u,--user", "Add it as this user's (administrators)");
  options.examples({"skelcast cache add melt.skel --job 4711"});
  options.runs([=](const Output& output) {
    const json added = upload(*file, {{"job", field::argument(*job)}, {"user", field::argument(*user)}});
    field::print_outcome(added, "Added skeleton " + field::text(added.at("id")), output);
    return 0;
  });
}

void declare_export(Options options) {
  const auto id = options.option<std::string>("ID", "A skeleton's id, or its first digits");
  const auto place = options.option<std::string>("-o,--output", "The file (default ID.skel), or the folder");
  const auto all = options.flag("--all", "Write all that you may see, as FOLDER/USER/ID.skel");
  options.examples({"skelcast cache export 3fa9c2 -o melt.skel", "skelcast cache export --all -o backup"});
  options.runs([=](const Output& output) {
    if (*all == id->has_value()) throw UsageError("give either an ID or --all");
    if (*all && !*place) throw UsageError("--all needs a folder: add -o FOLDER");
    if (*all) {
      const json written = download_all(**place);
      field::print_outcome({{"skeletons", written}}, fmt::format("Skeletons written: {}", written.size()),
                           output);
    } else {
      const json written = download(**id, *place);
      field::print_outcome(written, "Wrote " + field::text(written.at("file")), output);
    }
    return 0;
  });
}

void declare_import(Options options) {
  const auto places = options.argument<std::vector<std::string>>("PATH", "Skeletons, or folders of them");
  const auto keep_owners =
      options.flag("--keep-owners", "Give each to the user that its folder names (administrators)");
  options.examples({"skelcast cache import melt.skel", "skelcast cache import backup --keep-owners"});
  options.runs([=](const Output& output) {
    const std::vector<path> files = skeleton_files(*places);
    json added = json::array();
    for (Progress progress; const path& file : files) {
      progress.show(fmt::format("importing {} of {}", added.size() + 1, files.size()));
      const std::string folder = std::filesystem::absolute(file).parent_path().filename();
      added.push_back(upload(file, {{"user", *keep_owners ? json(folder) : json()}}));
      pace(added.size());
    }
    field::print_outcome({{"skeletons", added}}, fmt::format("Skeletons added: {}", added.size()), output);
    return 0;
  });
}

}  // namespace skelcast::cli::cache_command
