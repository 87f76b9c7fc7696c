#pragma once

// `nostack lab`: runs a program on the teaching machine, under one calling convention or all.
int lab_command(int argc, char **argv);
