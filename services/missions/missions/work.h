/* work.h - One go at a mission that has been announced: its step, and any check that follows. */
#pragma once

#include "common/redis/queue.h"

void mission_work(Job *job);
