// Prints what each convention costs.
#include "lab/simulation.h"

#include <inttypes.h>

static void print_costs(const Simulation *simulation) {
    MachineCosts costs = simulation->costs;
    printf(" %12" PRId64 " %7.1f%% %9.1f %11d %11d %11d", costs.steps,
           100.0 * costs.calling_steps / MAX(costs.steps, 1),
           (double)costs.calling_steps / MAX(costs.calls, 1), simulation->assembly->code_cells,
           simulation->assembly->data_cells, costs.peak_stack);
}

void table_print(const GPtrArray *simulations) {
    int width = strlen("convention");
    EACH (const Simulation *, simulation, simulations)
        width = MAX(width, (int)strlen(simulation->name));
    printf("%-*s %12s %8s %9s %11s %11s %11s\n", width, "convention", "instructions", "calling",
           "per call", "code cells", "data cells", "peak stack");
    const Simulation *majority = simulation_find_majority(simulations);
    EACH (const Simulation *, simulation, simulations) {
        printf("%-*s", width, simulation->name);
        if (simulation->reason)
            printf(" %s: %s", simulation->faulted ? "stopped" : "cannot run", simulation->reason);
        else
            print_costs(simulation);
        puts(simulation->reason || simulation_is_same_result(simulation, majority)
                 ? ""
                 : "  gives a different result");
    }
}
