// Point-to-point scenarios. Apart from the ring they are for two ranks.
#include "scenarios.h"

static char out[1 << 20];
static char in[1 << 20];

/// The Fortran and Python programs make the same calls.
void ring(void) {
  int total = 0;
  for (int step = 0; step < 10; ++step) {
    int received = 0;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, (rank + ranks - 1) % ranks, 7, MPI_COMM_WORLD, &request);
    MPI_Send(&step, 1, MPI_INT, (rank + 1) % ranks, 7, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(&received, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  EXPECT(total == 9 * ranks);
}

static void send_modes(int other) {
  static char attached[4096];
  void* detached = NULL;
  int size = 0;
  MPI_Request requests[6];
  MPI_Buffer_attach(attached, sizeof attached);
  for (int tag = 0; tag < 6; ++tag)
    MPI_Irecv(in + 100 * tag, 100, MPI_CHAR, other, tag, MPI_COMM_WORLD, &requests[tag]);
  MPI_Barrier(MPI_COMM_WORLD);

  MPI_Request sends[3];
  MPI_Bsend(out, 10, MPI_CHAR, other, 0, MPI_COMM_WORLD);
  MPI_Rsend(out, 11, MPI_CHAR, other, 1, MPI_COMM_WORLD);
  MPI_Ssend(out, 12, MPI_CHAR, other, 2, MPI_COMM_WORLD);
  MPI_Ibsend(out, 13, MPI_CHAR, other, 3, MPI_COMM_WORLD, &sends[0]);
  MPI_Irsend(out, 14, MPI_CHAR, other, 4, MPI_COMM_WORLD, &sends[1]);
  MPI_Issend(out, 15, MPI_CHAR, other, 5, MPI_COMM_WORLD, &sends[2]);
  for (int done = 0; !done;) MPI_Testall(3, sends, &done, MPI_STATUSES_IGNORE);

  int index = 0;
  int indices[6];
  int finished = 0;
  MPI_Waitany(6, requests, &index, MPI_STATUS_IGNORE);
  for (int done = 0; !done;) MPI_Testany(6, requests, &index, &done, MPI_STATUS_IGNORE);
  while (finished == 0) MPI_Testsome(6, requests, &finished, indices, MPI_STATUSES_IGNORE);
  while (finished != MPI_UNDEFINED) MPI_Waitsome(6, requests, &finished, indices, MPI_STATUSES_IGNORE);
  MPI_Buffer_detach(&detached, &size);
}

/// Three messages on one channel, matched by wildcards and awaited last to first.
static void wildcards_out_of_order(int other) {
  MPI_Request requests[3];
  MPI_Barrier(MPI_COMM_WORLD);
  for (int index = 0; index < 3; ++index) {
    MPI_Irecv(in + 100 * index, 100, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[index]);
  }
  for (int index = 0; index < 3; ++index) MPI_Send(out, 20 + index, MPI_CHAR, other, 10, MPI_COMM_WORLD);
  for (int index = 2; index >= 0; --index) {
    MPI_Status status;
    int count = 0;
    MPI_Wait(&requests[index], &status);
    MPI_Get_count(&status, MPI_CHAR, &count);
    EXPECT(count == 20 + index && status.MPI_SOURCE == other && status.MPI_TAG == 10);
  }
}

static void cancelled_and_null(int other) {
  MPI_Request requests[2];
  MPI_Status status;
  int cancelled = 0;
  MPI_Irecv(in, 1, MPI_CHAR, other, 11, MPI_COMM_WORLD, &requests[0]);
  MPI_Cancel(&requests[0]);
  MPI_Wait(&requests[0], &status);
  MPI_Test_cancelled(&status, &cancelled);
  EXPECT(cancelled);
  MPI_Barrier(MPI_COMM_WORLD);

  MPI_Isend(out, 1, MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(in, 1, MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Sendrecv(out, 30, MPI_CHAR, other, 11, in, 100, MPI_CHAR, other, 11, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(in, 31, MPI_CHAR, other, 12, other, 12, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void persistent(int other) {
  MPI_Datatype column;
  MPI_Type_vector(5, 1, 4, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  MPI_Request requests[2];
  MPI_Recv_init(in, 1, column, other, 13, MPI_COMM_WORLD, &requests[0]);
  MPI_Send_init(out, 1, column, other, 13, MPI_COMM_WORLD, &requests[1]);
  MPI_Type_free(&column);

  MPI_Startall(2, requests);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  for (int index = 0; index < 2; ++index) MPI_Start(&requests[index]);
  for (int done = 0; !done;) MPI_Request_get_status(requests[0], &done, MPI_STATUS_IGNORE);
  for (int index = 0; index < 2; ++index) {
    for (int done = 0; !done;) MPI_Test(&requests[index], &done, MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[index]);
  }
}

static void probes(int other) {
  MPI_Request request;
  MPI_Message message;
  for (int index = 0; index < 4; ++index) {
    MPI_Isend(out, 50 + index, MPI_CHAR, other, 14, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
  }
  MPI_Probe(MPI_ANY_SOURCE, 14, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Recv(in, 100, MPI_CHAR, other, 14, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int found = 0; !found;) MPI_Iprobe(other, 14, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  MPI_Recv(in, 100, MPI_CHAR, other, 14, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Mprobe(other, 14, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in, 100, MPI_CHAR, &message, MPI_STATUS_IGNORE);
  for (int found = 0; !found;) MPI_Improbe(other, 14, MPI_COMM_WORLD, &found, &message, MPI_STATUS_IGNORE);
  MPI_Imrecv(in, 100, MPI_CHAR, &message, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/// Every message has its own size.
void messages(void) {
  const int other = 1 - rank;
  send_modes(other);
  wildcards_out_of_order(other);
  cancelled_and_null(other);
  persistent(other);
  probes(other);
}

void polls(void) {
  int found = 0;
  for (int poll = 0; poll < 100; ++poll)
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
}

/// Many small messages to the rank itself, which need no scheduling luck, and three large broadcasts.
void flood(void) {
  for (int round = 0; round < 3; ++round) {
    for (int step = 0; step < 100000; ++step) {
      MPI_Sendrecv(out, 8, MPI_CHAR, rank, step, in, 8, MPI_CHAR, rank, step, MPI_COMM_WORLD,
                   MPI_STATUS_IGNORE);
      if (step == 50000) MPI_Bcast(in, sizeof in, MPI_CHAR, 0, MPI_COMM_WORLD);
    }
    work_for(0.05);
  }
}

/// More at once than the tracer has room to follow.
void many_requests(void) {
  enum { kCount = 20000 };
  static MPI_Request requests[kCount];
  static int received[kCount];
  for (int index = 0; index < kCount; ++index)
    MPI_Irecv(&received[index], 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[index]);
  for (int index = 0; index < kCount; ++index) MPI_Send(&index, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
  MPI_Waitall(kCount, requests, MPI_STATUSES_IGNORE);
  EXPECT(received[kCount - 1] == kCount - 1);
}

void errors(void) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  EXPECT(MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD) != MPI_SUCCESS);
  EXPECT(MPI_Send(out, 1, MPI_CHAR, ranks, 0, MPI_COMM_WORLD) != MPI_SUCCESS);
  EXPECT(MPI_Barrier(MPI_COMM_NULL) != MPI_SUCCESS);
  EXPECT(MPI_Wait(NULL, MPI_STATUS_IGNORE) != MPI_SUCCESS);
  EXPECT(MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE) == MPI_SUCCESS);

  MPI_Request truncated;
  MPI_Irecv(in, 1, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, &truncated);
  MPI_Send(out, 2, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD);
  EXPECT(MPI_Wait(&truncated, MPI_STATUS_IGNORE) != MPI_SUCCESS);
  ring();
}
