// Declares functions that the lab's machine lacks, so that a use of one is rejected as such.
#pragma once

#define LAB_MISSING __attribute__((unavailable("the lab's C library does not have it")))
