skelcast_program(skelcast-courier SOURCES delivery.cpp detach.cpp main.cpp USES tracer_recorder core Threads::Threads)
