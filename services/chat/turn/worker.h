/* worker.h - Takes runs from the queue, each on a thread of its own. */
#pragma once

void worker_start(void);

/* Lets runs finish for a while, then hands the rest back to the queue. */
void worker_drain(void);
