// A serial program that would use MPI if the process had one, and looks for it in both of the usual ways.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

extern int MPI_Init(int* argc, char*** argv) __attribute__((weak));

int main(void) {
  printf("weak: %s\n", MPI_Init != NULL ? "found" : "none");
  printf("dlsym: %s\n", dlsym(RTLD_DEFAULT, "MPI_Send") != NULL ? "found" : "none");
  return 0;
}
