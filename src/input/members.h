/* How an archive's members are taken, which those of a pickle are too. */
#pragma once

#include "input/siblings.h"

/* Judges by the member's first bytes, and takes note of it if it describes a sibling. */
bool archive_member_is_wanted(Walk *walk, Siblings *siblings, const char *source, Text head);
void archive_take_member(Walk *walk, Siblings *siblings, const Content *member);
