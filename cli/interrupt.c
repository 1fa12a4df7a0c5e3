#include "cli/interrupt.h"

#include <semaphore.h>
#include <signal.h>

static Cancel interrupted;

/* A signal handler may not take the Cancel's lock, so it wakes a thread that does. */
static sem_t signals;

static void on_signal(int number G_GNUC_UNUSED)
{
    sem_post(&signals);
}

static void *relay(void *data G_GNUC_UNUSED)
{
    for (;;)
        if (sem_wait(&signals) == 0)
            cancel_trigger(&interrupted);
    return NULL;
}

Cancel *interrupt_catch(void)
{
    sem_init(&signals, 0, 0);
    g_thread_unref(g_thread_new("interrupt", relay, NULL));
    sigaction(SIGINT, &(struct sigaction){ .sa_handler = on_signal }, NULL);
    return &interrupted;
}

void interrupt_reset(void)
{
    g_mutex_lock(&interrupted.lock);
    interrupted.triggered = false;
    g_mutex_unlock(&interrupted.lock);
}
