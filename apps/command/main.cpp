#include "command/common/command.hpp"

int main(int argc, char** argv) { return pk::command::run(argc, argv); }
