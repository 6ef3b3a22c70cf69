// skelcast cache add, export and import: skeletons between the cache and files.
#pragma once

#include "cli/command.hpp"

namespace skelcast::cli::cache_command {

void declare_add(Options options);
void declare_export(Options options);
void declare_import(Options options);

}  // namespace skelcast::cli::cache_command
