// Moves the launches that ranks write on this node to the job's directory in the spool.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "core/files.hpp"

namespace skelcast::tracer::courier {

/// Touches the spool only once there is something to bring. Any of its calls may hang there, or throw.
class Delivery {
 public:
  /// `name` sets this delivery apart from those of the job's other steps and nodes.
  Delivery(std::filesystem::path stage, std::filesystem::path destination, const std::string& name);

  /// Moves every file that ranks have published. After a failure the next call takes up the rest.
  void deliver();

  void deliver_watch(std::string_view encoded);

  /// Tells readers that nothing more will come from here.
  void finish();

 private:
  void announce();
  void deliver_launch(const std::string& name);

  std::filesystem::path stage_;
  std::filesystem::path destination_;
  std::string name_;
  std::string mark_;
  core::FileDescriptor marked_directory_;
  std::set<std::string> launches_sharing_start_;
};

}  // namespace skelcast::tracer::courier
