"""The ring scenario through mpi4py, which loads the MPI library late and privately."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
received, total = array("i", [0]), array("i", [0])
for step in range(10):
    request = world.Irecv(received, source=(world.rank - 1) % world.size, tag=7)
    world.Send(array("i", [step]), dest=(world.rank + 1) % world.size, tag=7)
    request.Wait()
    world.Allreduce(received, total)
assert total[0] == 9 * world.size
if world.rank == 0:
    print("ring done")
