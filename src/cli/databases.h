/* Databases among a command's inputs: FILE, or FILE@LABEL for one label of it. */
#pragma once

#include "cli/command.h"
#include "store/database.h"

#define WAIT_HELP "How long to wait while another process has the database locked (default: 30)"

typedef struct {
    const char *path; /* NULL if the operand names no SQLite file */
    const char *label;
} DatabaseInput;

/* A file whose own name holds the @ wins. --label stands in for a missing one. */
DatabaseInput database_input(Invocation *invocation, const char *operand);

void warn_if_incomplete(Database *database, const char *path);
