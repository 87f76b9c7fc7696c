// Starting jobs, and waiting for them to end.
#include "scheduler.h"

static void spawn(ns_scheduler *scheduler, ns_job *job, ns_task *task, unsigned priority,
                  [[maybe_unused]] const char *name) {
    NS_REQUIRE(task, "a job was spawned with no task: ns_task_init was given too little memory");
    NS_REQUIRE(priority < NS_PRIORITIES, "a priority must be below NS_PRIORITIES");
    *job = (ns_job){
        .waiter = {.priority = priority, .state = NS_READY, .own_priority = priority},
        .task = task,
#if NS_HOSTED
        .joiners = NS_WAIT_QUEUE(name),
#endif
    };
    ns_critical saved_state = ns_critical_enter();
    ns_platform_add_job(job, scheduler);
    ns_platform_post(job);
    ns_critical_exit(saved_state);
}

void ns_spawn_on(ns_scheduler *scheduler, ns_job *job, ns_task *task, unsigned priority) {
    spawn(scheduler, job, task, priority, nullptr);
}

void ns_spawn(ns_job *job, ns_task *task, unsigned priority) {
    ns_spawn_on(ns_this_scheduler(), job, task, priority);
}

ns_job *ns_spawn_named(ns_scheduler *scheduler, ns_job *job, ns_task *task, unsigned priority,
                       const char *name) {
    NS_REQUIRE(ns_try_join(job), "NS_SPAWN was reached again while its job was alive");
    spawn(scheduler, job, task, priority, name);
    return job;
}

ns_job *ns_this_job(void) {
    return ns_running_job;
}

ns_job_state ns_job_status(const ns_job *job) {
    ns_critical saved_state = ns_critical_enter();
    unsigned state = NS_LOAD(job->waiter.state);
    ns_critical_exit(saved_state);
    return state >= NS_SLEEPING ? NS_JOB_WAITING : state == NS_GRANTED ? NS_JOB_READY : state;
}

bool ns_try_join(const ns_job *job) {
    return ns_job_status(job) < NS_JOB_READY;
}
