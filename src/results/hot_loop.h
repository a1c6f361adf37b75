/* A guess at which loop takes most time. Loops are indices into the Listing. */
#pragma once

#include "results/listing.h"

enum {
    SHORTEST_HOT_LOOP = 8 /* a shorter one is most likely a wait at an mbarrier */
};

/* What an instruction adds to the weight of its innermost loop. */
double instruction_heat(bool is_multiply);

/* Trip counts are not known, so a loop's heat is its weight, times a few for each level of its depth. */
double loop_heat(double weight, uint32_t depth);

/* By loop. */
const double *loop_heats(Arena *arena, const Listing *listing);

/* The first in the text of those with most heat; NONE if there is no loop but wrappers. */
uint32_t hottest_loop(const Listing *listing);

/* Counts the loop and those inside it, which are numbered straight after it. */
uint32_t loop_nest_size(const Listing *listing, uint32_t loop);

/* The machine instructions of a loop and of those inside it, by mnemonic, the most frequent first. */
MnemonicCounts loop_mix(Arena *arena, const Listing *listing, uint32_t loop);
