/* reflection.h - The thread that reflects for those who have turned it on, once they have news. */
#pragma once

void reflection_start(void);

/* Calls off a reflection in progress, and waits for it. */
void reflection_stop(void);
