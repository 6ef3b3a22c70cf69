// paced BEFORE FILE: waits BEFORE seconds, and then exchanges messages for as many seconds as FILE says.
// Its length does not depend on how busy the machine is.
#include <mpi.h>

#include <chrono>
#include <fstream>
#include <span>
#include <string>
#include <thread>

int main(int argc, char** argv) {
  using namespace std::chrono_literals;
  const std::span arguments{argv, static_cast<std::size_t>(argc)};
  if (arguments.size() != 3) return 2;
  std::this_thread::sleep_for(std::stoi(arguments[1]) * 1s);
  MPI_Init(&argc, &argv);
  int seconds = 0;
  std::ifstream{arguments[2]} >> seconds;
  for (int step = 0; step < 10 * seconds; ++step) {
    std::this_thread::sleep_for(100ms);
    int sum = 0;
    MPI_Allreduce(&step, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
