// Once a link has lasted a while, names each of its steps on a terminal.
#pragma once

typedef enum {
    STEP_COMPILE,
    STEP_RESOLVE,
    STEP_OPTIMISE,
    STEP_PLAN,
    STEP_LOWER,
    STEP_LINK,
} ProgressStep;

void progress_start(void);
void progress_reach(ProgressStep step);
void progress_end(void);
