// The memory areas that a frame slot can be assigned to.
#pragma once

typedef enum : unsigned char {
    AREA_WORK, // live across no suspension
    AREA_TASK, // live across a suspension
    AREA_POOL, // live across a recursive call, so each activation needs its own
} FrameArea;

constexpr int FIXED_AREAS = 2; // the work and task areas
