// Brings a cache of an earlier format up to date, inside the transaction that opens it.
#pragma once

#include "skeleton_cache/tables.hpp"

namespace skelcast::skeleton_cache {

/// Version 1 kept one link for all of a case's inputs, and counted each launch's start-up in the time
/// outside.
void migrate_from_version_1(lmdb::Transaction& transaction, const TableSet& tables);

}  // namespace skelcast::skeleton_cache
