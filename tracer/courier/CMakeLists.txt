skelcast_program(skelcast-courier SOURCES delivery.cpp detach.cpp file_reads.cpp main.cpp parameter_files.cpp
                 USES tracer_recorder watcher core Threads::Threads)
