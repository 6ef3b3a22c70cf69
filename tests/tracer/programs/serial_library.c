// A library built without MPI, which carries stubs of the calls that its source makes.
int MPI_Allreduce(const int* own, int* sum, int count, int type, int operation, int communicator) {
  for (int index = 0; index < count; ++index) sum[index] = own[index];
  return type + operation + communicator;
}

int serial_sum(int own) {
  int sum = 0;
  MPI_Allreduce(&own, &sum, 1, 0, 0, 0);
  return sum;
}
