"""Generates task programs, and predicts their traces with a model of FreeRTOS's scheduling.

A program is a list of (priority, operations). An operation is (name, object, timeout, body), and
only a "lock" has a body, which runs with the mutex if the take succeeds. Code takes no time in the
model, so a tick comes only when every task waits.
"""

import random
from collections import defaultdict

TASK_COUNT = 7
QUEUE_LENGTH = 2
DURATION = 60
CALLS = {
    "send": "xQueueSend(queues[{0}], &(int){{{task} + 1}}, {1})",
    "receive": "receive_item(queues[{0}], {1})",
    "notify": "xTaskNotifyGive(tasks[{0}])",
    "take": "ulTaskNotifyTake(pdTRUE, {1})",
    "set": "(xEventGroupSetBits(group, {0}), 0)",
    "wait": "xEventGroupWaitBits(group, {0}, pdTRUE, pdTRUE, {1})",
    "delay": "(vTaskDelay({1}), 0)",
    "abort": "xTaskAbortDelay(tasks[{0}])",
    "suspend": "(vTaskSuspend(tasks[{0}]), 0)",
    "resume": "(vTaskResume(tasks[{0}]), 0)",
}


def generate_program(seed, has_equal_priorities=True):
    """With an even seed no task suspends another, so that tasks can share stacks."""
    generator = random.Random(seed)
    priorities = ([generator.randint(1, 3) for _ in range(TASK_COUNT)] if has_equal_priorities
                  else generator.sample(range(1, 50), TASK_COUNT))
    names = ["send", "send", "receive", "receive", "lock", "lock", "notify", "take", "set", "wait",
             "delay", "abort", *(["suspend", "resume", "resume", "resume"] if seed % 2 else [])]

    def generate_operation(choices, mutexes, blocks_with_mutex):
        name = generator.choice([name for name in choices if name != "lock" or mutexes])
        objects = {"lock": mutexes, "send": [0, 1], "receive": [0, 1], "set": [1, 2, 3],
                   "wait": [1, 2, 3]}.get(name, range(TASK_COUNT))
        chosen = generator.choice(objects)
        body = [generate_operation(names if blocks_with_mutex else ["notify", "set"],
                                   [mutex for mutex in mutexes if mutex != chosen], True)
                for _ in range(2 if name == "lock" else 0)]
        return name, chosen, generator.randint(0, 3), body

    return [(priority, [generate_operation(names, [0, 1], index < 3) for _ in range(14)])
            for index, priority in enumerate(priorities)]


def write_operations(task, operations):
    return "".join(
        f"if (xSemaphoreTake(mutex{chosen}, {timeout})) {{ record({task}, 1);\n"
        f"{write_operations(task, body)}record({task}, xSemaphoreGive(mutex{chosen})); }}\n"
        f"else record({task}, 0);\n" if name == "lock"
        else f"record({task}, {CALLS[name].format(chosen, timeout, task=task)});\n"
        for name, chosen, timeout, body in operations)


def write_program(program):
    functions = "".join(
        f"static void run_task{index}(void *unused) {{\n{write_operations(index, operations)}"
        "for (;;) vTaskSuspend(NULL);\n}\n" for index, (_, operations) in enumerate(program))
    creations = "".join(
        f'xTaskCreate(run_task{index}, "{index}", STACK_WORDS, NULL, {priority}, &tasks[{index}]);'
        for index, (priority, _) in enumerate(program))
    return (f'#define DURATION {DURATION}\n#include "trace.h"\n{functions}'
            f"static void create_tasks(void) {{ {creations} }}\n")


class Task:
    def __init__(self, index, priority):
        self.index, self.priority, self.base_priority = index, priority, priority
        self.state, self.deadline, self.wait_queue = "ready", None, None
        self.has_expired = self.awaits_notification = False
        self.mutex_count = self.notification = self.event_request = self.event_result = 0


class Model:
    """Each operation is a generator, which yields where the task may be switched out."""

    def __init__(self, program, shared_tasks=()):
        self.tasks = [Task(index, priority) for index, (priority, _) in enumerate(program)]
        self.threads = {task: self.run_task(task, operations)
                        for task, (_, operations) in zip(self.tasks, program)}
        self.ready, self.timeouts = list(self.tasks), []
        self.wait_queues = defaultdict(list)
        self.queues, self.holders, self.event_bits = [[], []], [None, None], 0
        self.shared_tasks, self.stack_holders = shared_tasks, {}
        self.time, self.trace = 0, []

    def run(self):
        while self.time < DURATION:
            if not self.ready:
                self.time += 1
                for task in [task for task in self.timeouts if task.deadline == self.time]:
                    self.wake(task, has_expired=True)
                continue
            task = max(self.ready, key=lambda candidate: candidate.priority)
            if task.index in self.shared_tasks:
                task = self.stack_holders.setdefault(task.base_priority, task)
            if next(self.threads[task]) == "suspends" and task.index in self.shared_tasks:
                del self.stack_holders[task.base_priority]
            if task is next((other for other in self.ready if other.priority == task.priority), 0):
                self.ready.remove(task)
                self.ready.append(task)
        return self.trace

    def set_state(self, task, state):
        for tasks in self.ready, self.timeouts, task.wait_queue or []:
            if task in tasks:
                tasks.remove(task)
        task.state, task.wait_queue = state, None
        if state == "ready":
            self.ready.append(task)

    def wake(self, task, has_expired=False):
        self.set_state(task, "ready")
        task.has_expired = has_expired
        return task

    def wake_first(self, key):
        return [self.wake(task) for task in self.wait_queues[key][:1]]

    def preempt_for(self, task, woken_tasks):
        if any(other.priority > task.priority for other in woken_tasks):
            yield "is pre-empted"

    def block(self, task, key, timeout):
        """Returns what is left of the timeout."""
        self.set_state(task, "blocked")
        task.deadline, task.has_expired = self.time + timeout, False
        self.timeouts.append(task)
        if key:
            waiters = task.wait_queue = self.wait_queues[key]
            position = len(waiters)
            while position and waiters[position - 1].priority < task.priority:
                position -= 1
            waiters.insert(position, task)
        yield "suspends"
        return 0 if task.has_expired else max(task.deadline - self.time, 0)

    def set_priority(self, task, priority):
        task.priority = priority
        if task.state == "ready":
            self.set_state(task, "ready")

    def run_task(self, task, operations):
        yield from self.run_operations(task, operations)
        while True:
            yield from self.run_suspend(task, task.index, 0)

    def run_operations(self, task, operations):
        for name, chosen, timeout, body in operations:
            result = yield from getattr(self, f"run_{name}")(task, chosen, timeout)
            self.trace.append((task.index, result, self.time, task.priority))
            if name == "lock" and result:
                yield from self.run_operations(task, [*body, ("unlock", chosen, 0, [])])

    def run_send(self, task, index, timeout):
        while len(self.queues[index]) == QUEUE_LENGTH:
            if not timeout:
                return 0
            timeout = yield from self.block(task, ("senders", index), timeout)
        self.queues[index].append(task.index + 1)
        yield from self.preempt_for(task, self.wake_first(("receivers", index)))
        return 1

    def run_receive(self, task, index, timeout):
        while not self.queues[index]:
            if not timeout:
                return 0
            timeout = yield from self.block(task, ("receivers", index), timeout)
        item = self.queues[index].pop(0)
        yield from self.preempt_for(task, self.wake_first(("senders", index)))
        return item

    def run_lock(self, task, index, timeout):
        has_waited = False
        while holder := self.holders[index]:
            if not timeout:
                waiters = self.wait_queues["mutex", index][:1]
                priority = max([holder.base_priority, *(other.priority for other in waiters)])
                if has_waited and holder.mutex_count == 1 and priority < holder.priority:
                    self.set_priority(holder, priority)
                return 0
            if holder.priority < task.priority:
                self.set_priority(holder, task.priority)
            timeout, has_waited = (yield from self.block(task, ("mutex", index), timeout)), True
        self.holders[index] = task
        task.mutex_count += 1
        return 1

    def run_unlock(self, task, index, _):
        self.holders[index] = None
        task.mutex_count -= 1
        is_lowered = not task.mutex_count and task.priority != task.base_priority
        if is_lowered:
            self.set_priority(task, task.base_priority)
        woken_tasks = self.wake_first(("mutex", index))
        yield from ["is pre-empted"] if is_lowered else self.preempt_for(task, woken_tasks)
        return 1

    def run_notify(self, task, index, _):
        target = self.tasks[index]
        target.notification += 1
        if target.awaits_notification and target.state == "blocked":
            yield from self.preempt_for(task, [self.wake(target)])
        return 1

    def run_take(self, task, _, timeout):
        if timeout and not task.notification:
            task.awaits_notification = True
            yield from self.block(task, None, timeout)
        value, task.notification, task.awaits_notification = task.notification, 0, False
        return value

    def run_set(self, task, bits, _):
        bits = self.event_bits = self.event_bits | bits
        waiters = [other for other in self.wait_queues["events"] if not other.event_request & ~bits]
        for waiter in waiters:
            self.wake(waiter).event_result = bits
            self.event_bits &= ~waiter.event_request
        yield from self.preempt_for(task, waiters)
        return 0

    def run_wait(self, task, bits, timeout):
        task.event_request, task.event_result = bits, 0
        if timeout and bits & ~self.event_bits:
            yield from self.block(task, "events", timeout)
        result = task.event_result or self.event_bits
        if not task.event_result and not bits & ~result:
            self.event_bits &= ~bits
        return result

    def run_delay(self, task, _, ticks):
        yield from self.block(task, None, ticks) if ticks else ["suspends"]
        return 0

    def run_abort(self, task, index, _):
        if self.tasks[index].state != "blocked":
            return 0
        yield from self.preempt_for(task, [self.wake(self.tasks[index], has_expired=True)])
        return 1

    def run_suspend(self, task, index, _):
        self.set_state(self.tasks[index], "suspended")
        if index == task.index:
            yield "suspends"
        return 0

    def run_resume(self, task, index, _):
        if self.tasks[index].state == "suspended":
            yield from self.preempt_for(task, [self.wake(self.tasks[index])])
        return 0
