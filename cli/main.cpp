#include "cli/command.hpp"

int main(int argc, char** argv) { return skelcast::cli::run_command_line(argc, argv); }
