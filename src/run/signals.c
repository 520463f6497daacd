#include "run/signals.h"

#include "gpubench/base.h"

#include <signal.h>
#include <stddef.h>

// Those that would end the process and are no fault of its own. Schedulers send SIGUSR1, SIGUSR2
// and SIGXCPU ahead of a time limit.
static const int REQUESTS_TO_END[] = {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

void signals_catch(void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    struct sigaction hangup;
    for (size_t i = 0; i < COUNT_OF(REQUESTS_TO_END); i++) {
        sigaction(REQUESTS_TO_END[i], &action, NULL);
    }
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) {
        sigaction(SIGHUP, &action, NULL);
    }
}

static volatile sig_atomic_t caught;

static void note(int number) {
    caught = number;
}

void signals_note(void) {
    signals_catch(note);
}

int signals_caught(void) {
    return caught;
}
