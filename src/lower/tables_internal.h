// The tables from which a traced program reads its own frames.
#pragma once

#include "../../runtime/core/tables.h"
#include "lower/internal.h"

typedef struct Tables Tables;

// Describes the functions, their sites and the states of tasks. The return indices must be
// numbered.
Tables *tables_new(Lowering *lowering);
// The point of any other instruction. The function is nullptr in a function that stays native.
unsigned tables_add_point(Tables *tables, const PlannedFunction *function, IrValue instruction);
// A function's return index, added to this, gives the point that it returns to.
unsigned tables_get_first_return(const Tables *tables, const PlannedFunction *function);
// Adds the tables to the module. No point can be added afterwards.
void tables_define(Tables *tables);

// With -g, adds the symbol through which a debugger finds the tables.
void debugger_describe(const Lowering *lowering);
