/* scratch.h - a suite's fixture: each test runs in a new, empty folder. */
#pragma once

void scratch_enter(void);
void scratch_remove(void);
