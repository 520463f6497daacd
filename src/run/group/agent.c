#include "run/group/agent.h"

#include "core/clock.h"
#include "run/orders.h"
#include "run/signals.h"

#include <math.h>
#include <signal.h>

enum { HEARTBEATS_IN_A_SILENCE = 8, EXIT_STATUS_LIMIT = 255 };

bool heartbeat_is_due(const struct connection *connection, struct patience patience) {
    return clock_seconds() - connection->sent_at >
           patience.silence_seconds / HEARTBEATS_IN_A_SILENCE;
}

// The kernel kills a process that has been stopped for long, and its workers with it. The others
// have gone on without it by then, and its launcher would wait for it for ever.
static void reset_watchdog(const struct agent *agent) {
    const double seconds = fmin(fmax(agent->plan->deadline - clock_seconds(), 0) + 3, 60);
    if (agent->has_watchdog) {
        timer_settime(agent->watchdog, 0, &(struct itimerspec){.it_value.tv_sec = (time_t)seconds},
                      NULL);
    }
}

void agent_start(struct agent *agent) {
    agent->status = -1;
    agent->deputy = 1;
    struct sigevent killing = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    agent->has_watchdog = timer_create(CLOCK_MONOTONIC, &killing, &agent->watchdog) == 0;
    reset_watchdog(agent);
    for (size_t rail = 0; rail < MAX_GPUS; rail++) {
        agent->workers[rail].started_at = clock_seconds();
    }
    agent->supervisor = supervisor_start(agent->plan, &agent->outcome);
}

static void replace_order(struct agent_worker *worker, struct value *order) {
    value_free(worker->order);
    worker->order = order;
}

static void finish(struct agent *agent) {
    if (!agent->finishing && agent->supervisor) {
        supervisor_end_orders(agent->supervisor, agent->patience.silence_seconds);
    }
    agent->finishing = true;
}

// Takes over the message's value.
static void obey(struct agent *agent, struct message message) {
    const size_t rail = message.number % MAX_GPUS;
    struct agent_worker *worker = &agent->workers[rail];
    if (message.kind == WIRE_HEARTBEAT && message.value->text) {
        snprintf(agent->rank_0_host, sizeof agent->rank_0_host, "%s", message.value->text);
        agent->admitted = true;
        agent->deputy = message.number;
    } else if (message.kind == WIRE_REFUSED && message.value->text) {
        error_record(&agent->refusal, ERROR_INPUT, "%s", message.value->text);
    } else if (!agent->admitted) {
        agent->link.open = false;
    } else if (message.kind == WIRE_ORDER && message.value->kind == VALUE_RECORD) {
        worker->order_number = message.number;
        replace_order(worker, message.value);
        return;
    } else if (message.kind == WIRE_RESTART && !agent->finishing && agent->supervisor &&
               rail < agent->outcome.gpu_count) {
        replace_order(worker, NULL);
        worker->started_at = clock_seconds();
        supervisor_restart(agent->supervisor, rail);
    } else if (message.kind == WIRE_FINISH) {
        finish(agent);
    } else if (message.kind == WIRE_WRITING) {
        agent->rank_0_is_writing = true;
    } else if (message.kind == WIRE_STATUS) {
        agent->status = (int)min_u64(message.number, EXIT_STATUS_LIMIT);
    }
    value_free(message.value);
}

static enum worker_status status_of(const struct agent *agent, size_t rail) {
    return agent->supervisor ? supervisor_worker_status(agent->supervisor, rail) : WORKER_GONE;
}

static void serve_worker(struct agent *agent, size_t rail) {
    struct agent_worker *worker = &agent->workers[rail];
    struct value *reply = supervisor_take_reply(agent->supervisor, rail);
    if (reply) {
        connection_send(&agent->link, WIRE_REPLY, worker->order_number, reply);
        value_free(reply);
    }
    if (status_of(agent, rail) == WORKER_IDLE && worker->order && !agent->finishing) {
        supervisor_order(agent->supervisor, rail, worker->order);
        replace_order(worker, NULL);
    }
    supervisor_watch_for_stop(agent->supervisor, rail);
    if (status_of(agent, rail) == WORKER_STARTING &&
        clock_seconds() - worker->started_at > agent->patience.start_seconds) {
        supervisor_give_up(agent->supervisor, rail);
    }
}

static void send_report(struct agent *agent, enum wire_kind kind, struct outcome *outcome) {
    struct report *report = agent->report(outcome, agent->context);
    if (kind == WIRE_DEVICES) {
        list_clear(&result_type, &report->results);
    }
    struct value *encoded = record_encode(&report_type, report);
    connection_send(&agent->link, kind, 0, encoded);
    value_free(encoded);
    record_free(&report_type, report);
}

static void tell_rank_0(struct agent *agent) {
    bool all_started = true;
    for (size_t rail = 0; rail < agent->outcome.gpu_count; rail++) {
        all_started &= status_of(agent, rail) != WORKER_STARTING;
    }
    if (all_started && !agent->sent_devices) {
        struct outcome copy;
        outcome_so_far(&agent->outcome, agent->plan, &copy);
        send_report(agent, WIRE_DEVICES, &copy);
        outcome_free(&copy, agent->plan);
        agent->sent_devices = true;
    }
    for (size_t rail = 0; agent->sent_devices && rail < agent->outcome.gpu_count; rail++) {
        if (status_of(agent, rail) == WORKER_GONE && !agent->workers[rail].told_gone) {
            agent->workers[rail].told_gone = true;
            connection_send(&agent->link, WIRE_GONE, rail, NULL);
        }
    }
    if (agent->finishing && !agent->supervisor && !agent->sent_report) {
        send_report(agent, WIRE_REPORT, &agent->outcome);
        agent->sent_report = true;
    }
    if (heartbeat_is_due(&agent->link, agent->patience)) {
        connection_send(&agent->link, WIRE_HEARTBEAT, 0, NULL);
    }
}

void agent_step(struct agent *agent, int milliseconds) {
    struct pollfd link = {agent->link.open ? agent->link.socket : -1, .events = POLLIN};
    reset_watchdog(agent);
    if (signals_caught()) {
        finish(agent);
    }
    if (!agent->supervisor) {
        poll(&link, 1, milliseconds);
    } else if (!supervisor_step(agent->supervisor, link, milliseconds)) {
        supervisor_finish(agent->supervisor);
        agent->supervisor = NULL;
    }
    // A reply goes before the order that follows it, which would give it another number.
    for (int pass = 0; pass < 2; pass++) {
        for (size_t rail = 0; agent->supervisor && rail < agent->outcome.gpu_count; rail++) {
            serve_worker(agent, rail);
        }
        struct message message;
        while (pass == 0 && connection_receive(&agent->link, HELLO_BYTES_LIMIT, &message)) {
            obey(agent, message);
        }
    }
    if (agent->admitted) {
        tell_rank_0(agent);
    }
}

void agent_end(struct agent *agent) {
    connection_close(&agent->link);
    agent->admitted = false;
    for (finish(agent); agent->supervisor;) {
        agent_step(agent, 20);
    }
    for (size_t rail = 0; rail < MAX_GPUS; rail++) {
        value_free(agent->workers[rail].order);
    }
    outcome_free(&agent->outcome, agent->plan);
    if (agent->has_watchdog) {
        timer_delete(agent->watchdog);
    }
}
