// Names and sums for the trace's value types.
#include "trace/trace.hpp"

#include <array>

namespace skelcast::trace {

std::string_view name_of(Operation operation) {
  static constexpr std::array<std::string_view, kOperationCount> kNames{"none",
                                                                        "send",
                                                                        "receive",
                                                                        "probe",
                                                                        "wait",
                                                                        "barrier",
                                                                        "broadcast",
                                                                        "reduce",
                                                                        "allreduce",
                                                                        "scan",
                                                                        "reduce_scatter",
                                                                        "gather",
                                                                        "scatter",
                                                                        "allgather",
                                                                        "alltoall",
                                                                        "neighbour_exchange",
                                                                        "create_communicator",
                                                                        "file_open",
                                                                        "file_close",
                                                                        "file_read",
                                                                        "file_write",
                                                                        "file_sync"};
  return kNames.at(static_cast<std::size_t>(operation));
}

Activity& Activity::operator+=(const Activity& other) {
  operations += other.operations;
  sent_bytes += other.sent_bytes;
  collective_bytes += other.collective_bytes;
  read_bytes += other.read_bytes;
  written_bytes += other.written_bytes;
  communication += other.communication;
  file_io += other.file_io;
  return *this;
}

}  // namespace skelcast::trace
