// The arguments of main. A board has no command line, so `nostack run` builds them in.
#ifndef ARGUMENTS
#define ARGUMENTS
#endif

char *const ns_argv[] = {"", ARGUMENTS 0};
const int ns_argc = sizeof ns_argv / sizeof *ns_argv - 1;
