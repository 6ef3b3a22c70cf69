// Sends, receives and probes: blocking, non-blocking and persistent.
#include "tracer/wrappers/hooks.hpp"

namespace skelcast::tracer {
namespace {

int peer_of(int rank) { return rank == MPI_PROC_NULL ? kNobody : rank; }

Envelope received_from(int source, const Status& status) {
  return source == MPI_PROC_NULL ? Envelope{} : status.matched();
}

template <bool Synchronous>
void describe_send(Call& call, const void* /*buffer*/, MPI_Count count, MPI_Datatype type, int destination,
                   int tag, MPI_Comm comm, const MPI_Request* request) {
  if (const auto& communicator = call.communicator(handle_of(comm))) {
    call.send(*communicator, {destination, tag, bytes_of(count, type)}, Synchronous, new_request(request));
  }
}

void describe_irecv(Call& call, const void* /*buffer*/, MPI_Count /*count*/, MPI_Datatype /*type*/,
                    int source, int tag, MPI_Comm comm, const MPI_Request* request) {
  if (const auto& communicator = call.communicator(handle_of(comm))) {
    call.post_receive(communicator, {peer_of(source), tag}, new_request(request));
  }
}

template <Operation Direction, bool Synchronous = false>
void describe_persistent(Call& call, const void* /*buffer*/, MPI_Count count, MPI_Datatype type, int peer,
                         int tag, MPI_Comm comm, const MPI_Request* request) {
  if (const auto& communicator = call.communicator(handle_of(comm))) {
    call.prepare(new_request(request), Direction, communicator, {peer_of(peer), tag, bytes_of(count, type)},
                 Synchronous);
  }
}

void describe_start(Call& call, const MPI_Request* request) { call.start(new_request(request)); }

void describe_startall(Call& call, int count, const MPI_Request* requests) {
  for (int index = 0; index < count; ++index) call.start(handle_of(requests[index]));
}

struct Recv {
  static int run(FunctionCount& function, auto next, void* buffer, auto count, MPI_Datatype type, int source,
                 int tag, MPI_Comm comm, MPI_Status* given) {
    const Status status{given};
    const auto invoke = [&] { return next(buffer, count, type, source, tag, comm, status.get()); };
    return timed(function, invoke, [&](Call& call) {
      if (const auto& communicator = call.communicator(handle_of(comm)))
        call.receive(*communicator, received_from(source, status));
    });
  }
};

/// Both halves are under way at once, and only a non-blocking pair says so.
void describe_exchange(Call& call, MPI_Comm comm, const Envelope& sent, const Envelope& matched) {
  // No real handle is such a small number.
  constexpr Handle kReceiving{1};
  constexpr Handle kSending{2};
  const auto& communicator = call.communicator(handle_of(comm));
  if (!communicator) return;

  call.defer_time(true);
  call.post_receive(communicator, matched, kReceiving);
  call.send(*communicator, sent, false, kSending);
  call.defer_time(false);
  call.complete(kReceiving, matched);
  call.complete(kSending, {});
}

struct Sendrecv {
  static int run(FunctionCount& function, auto next, const void* from, auto count, MPI_Datatype type,
                 int destination, int tag, void* into, auto room, MPI_Datatype room_type, int source,
                 int wanted_tag, MPI_Comm comm, MPI_Status* given) {
    const Status status{given};
    const auto invoke = [&] {
      return next(from, count, type, destination, tag, into, room, room_type, source, wanted_tag, comm,
                  status.get());
    };
    return timed(function, invoke, [&](Call& call) {
      describe_exchange(call, comm, {destination, tag, bytes_of(count, type)}, received_from(source, status));
    });
  }
};

struct SendrecvReplace {
  static int run(FunctionCount& function, auto next, void* buffer, auto count, MPI_Datatype type,
                 int destination, int tag, int source, int wanted_tag, MPI_Comm comm, MPI_Status* given) {
    const Status status{given};
    const auto invoke = [&] {
      return next(buffer, count, type, destination, tag, source, wanted_tag, comm, status.get());
    };
    return timed(function, invoke, [&](Call& call) {
      describe_exchange(call, comm, {destination, tag, bytes_of(count, type)}, received_from(source, status));
    });
  }
};

void describe_isendrecv(Call& call, const void* /*from*/, MPI_Count count, MPI_Datatype type, int destination,
                        int tag, const void* /*into*/, MPI_Count room, MPI_Datatype room_type, int source,
                        int wanted_tag, MPI_Comm comm, const MPI_Request* request) {
  const auto& communicator = call.communicator(handle_of(comm));
  if (!communicator) return;
  const Envelope sent{destination, tag, bytes_of(count, type)};
  if (!kExchangeHasStatus && (source == MPI_ANY_SOURCE || wanted_tag == MPI_ANY_TAG)) {
    call.send(*communicator, sent, false, new_request(request));
    call.unmodelled();
    return;
  }
  // Without a status the room stands for the size. A skeleton takes the sender's.
  call.post_exchange(communicator, sent, {peer_of(source), wanted_tag, bytes_of(room, room_type)},
                     kExchangeHasStatus, new_request(request));
}

void describe_isendrecv_replace(Call& call, const void* buffer, MPI_Count count, MPI_Datatype type,
                                int destination, int tag, int source, int wanted_tag, MPI_Comm comm,
                                const MPI_Request* request) {
  describe_isendrecv(call, buffer, count, type, destination, tag, buffer, count, type, source, wanted_tag,
                     comm, request);
}

// These are MPI-4's, and mpi.h may be older than the job's library.
template <class Count>
using Isendrecv = int(const void*, Count, MPI_Datatype, int, int, void*, Count, MPI_Datatype, int, int,
                      MPI_Comm, MPI_Request*);
template <class Count>
using IsendrecvReplace = int(void*, Count, MPI_Datatype, int, int, int, int, MPI_Comm, MPI_Request*);

/// `message` is null but for the probes that match, whose receive names no communicator.
void describe_probe(Call& call, MPI_Comm comm, const Status& status, const MPI_Message* message) {
  const auto& communicator = call.communicator(handle_of(comm));
  if (!communicator) return;
  call.probe(*communicator, status.matched());
  if (message != nullptr && *message != MPI_MESSAGE_NO_PROC) {
    call.prepare(handle_of(*message), Operation::receive, communicator, status.matched(), false);
  }
}

struct Probe {
  static int run(FunctionCount& function, auto next, int source, int tag, MPI_Comm comm, MPI_Status* given) {
    const Status status{given};
    const auto invoke = [&] { return next(source, tag, comm, status.get()); };
    return timed(function, invoke, [&](Call& call) { describe_probe(call, comm, status, nullptr); });
  }

  static int run(FunctionCount& function, auto next, int source, int tag, MPI_Comm comm, MPI_Message* message,
                 MPI_Status* given) {
    const Status status{given};
    const auto invoke = [&] { return next(source, tag, comm, message, status.get()); };
    return timed(function, invoke, [&](Call& call) { describe_probe(call, comm, status, message); });
  }
};

struct Iprobe {
  static int run(FunctionCount& function, auto next, int source, int tag, MPI_Comm comm, int* flag,
                 MPI_Status* given) {
    const Status status{given};
    const auto invoke = [&] { return next(source, tag, comm, flag, status.get()); };
    const auto found = [flag] { return *flag != 0; };
    return polled(function, invoke, found, [&](Call& call) { describe_probe(call, comm, status, nullptr); });
  }

  static int run(FunctionCount& function, auto next, int source, int tag, MPI_Comm comm, int* flag,
                 MPI_Message* message, MPI_Status* given) {
    const Status status{given};
    const auto invoke = [&] { return next(source, tag, comm, flag, message, status.get()); };
    const auto found = [flag] { return *flag != 0; };
    return polled(function, invoke, found, [&](Call& call) { describe_probe(call, comm, status, message); });
  }
};

struct MatchedReceive {
  template <class StatusOrRequest>
  static int run(FunctionCount& function, auto next, void* buffer, auto count, MPI_Datatype type,
                 MPI_Message* message, StatusOrRequest* last) {
    const Handle handle = message == nullptr ? Handle::none : handle_of(*message);
    const auto invoke = [&] { return next(buffer, count, type, message, last); };
    return timed(function, invoke, [&](Call& call) {
      const std::optional<Pending> probed = call.take_prepared(handle);
      if (!probed) return;
      if constexpr (std::is_same_v<StatusOrRequest, MPI_Request>) {
        call.post_receive(probed->communicator, probed->envelope, new_request(last));
      } else {
        call.receive(*probed->communicator, probed->envelope);
      }
    });
  }
};

}  // namespace

void wrap_point_to_point(Interposer& interposer) {
  SKELCAST_WRAP_SIZED(interposer, Send, Hot<Blocking<describe_send<false>>>);
  SKELCAST_WRAP_SIZED(interposer, Bsend, Blocking<describe_send<false>>);
  SKELCAST_WRAP_SIZED(interposer, Rsend, Blocking<describe_send<false>>);
  SKELCAST_WRAP_SIZED(interposer, Ssend, Blocking<describe_send<true>>);
  SKELCAST_WRAP_SIZED(interposer, Isend, After<describe_send<false>>);
  SKELCAST_WRAP_SIZED(interposer, Ibsend, After<describe_send<false>>);
  SKELCAST_WRAP_SIZED(interposer, Irsend, After<describe_send<false>>);
  SKELCAST_WRAP_SIZED(interposer, Issend, After<describe_send<true>>);
  SKELCAST_WRAP_SIZED(interposer, Recv, Hot<Recv>);
  SKELCAST_WRAP_SIZED(interposer, Irecv, After<describe_irecv>);
  SKELCAST_WRAP_SIZED(interposer, Sendrecv, Sendrecv);
  SKELCAST_WRAP_SIZED(interposer, Sendrecv_replace, SendrecvReplace);
  interposer.wrap_mpi<"PMPI_Isendrecv", After<describe_isendrecv>, Isendrecv<int>>();
  interposer.wrap_mpi<"PMPI_Isendrecv_c", After<describe_isendrecv>, Isendrecv<MPI_Count>>();
  interposer.wrap_mpi<"PMPI_Isendrecv_replace", After<describe_isendrecv_replace>, IsendrecvReplace<int>>();
  interposer
      .wrap_mpi<"PMPI_Isendrecv_replace_c", After<describe_isendrecv_replace>, IsendrecvReplace<MPI_Count>>();

  SKELCAST_WRAP_SIZED(interposer, Send_init, After<describe_persistent<Operation::send>>);
  SKELCAST_WRAP_SIZED(interposer, Bsend_init, After<describe_persistent<Operation::send>>);
  SKELCAST_WRAP_SIZED(interposer, Rsend_init, After<describe_persistent<Operation::send>>);
  SKELCAST_WRAP_SIZED(interposer, Ssend_init, After<describe_persistent<Operation::send, true>>);
  SKELCAST_WRAP_SIZED(interposer, Recv_init, After<describe_persistent<Operation::receive>>);
  SKELCAST_WRAP(interposer, Start, After<describe_start>);
  SKELCAST_WRAP(interposer, Startall, After<describe_startall>);

  SKELCAST_WRAP(interposer, Probe, Probe);
  SKELCAST_WRAP(interposer, Mprobe, Probe);
  SKELCAST_WRAP(interposer, Iprobe, Iprobe);
  SKELCAST_WRAP(interposer, Improbe, Iprobe);
  SKELCAST_WRAP_SIZED(interposer, Mrecv, MatchedReceive);
  SKELCAST_WRAP_SIZED(interposer, Imrecv, MatchedReceive);
}

}  // namespace skelcast::tracer
