/* The commands that test things, and answer in their exit status. */
#pragma once

#include "cli/command.h"

command_function command_check, command_doctor;
