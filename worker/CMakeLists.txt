# The daemon links the library, which starts the program and checks its replies.
skelcast_library(worker USES core recognition)
skelcast_program(skelcast-worker SOURCES main.cpp USES worker skeleton estimator)
