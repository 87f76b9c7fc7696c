// Reads the vector tables that the processor uses at reset.
#pragma once

#include "check/entries/entries.h"

void entries_add_start(CheckEntries *entries, uint32_t address);
void entries_read_cortex_m_vectors(CheckEntries *entries);
void entries_read_avr_vectors(CheckEntries *entries);
