"""beside_stubs.py LIBRARY: real MPI and a serial library's MPI stubs in one process."""
import ctypes
import sys

serial = ctypes.CDLL(sys.argv[1])
from mpi4py import MPI

own, total = (ctypes.c_int * 1)(1), (ctypes.c_int * 1)(0)
MPI.COMM_WORLD.Allreduce([own, MPI.INT], [total, MPI.INT])
result = serial.serial_sum(42)
if MPI.COMM_WORLD.rank == 0:
    print("parallel", total[0], "serial", result)
