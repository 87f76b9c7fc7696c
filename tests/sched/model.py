"""The scheduler's documented rules as a plain simulation: the oracle for script.c.

It shares no structure with the real one. All waits are in one list, and every order is a sort.
"""

import itertools
import random

JOBS = 6
WRAP = 10  # ticks until the clock reads 0, the one time that ns_at delays
RETURNED, CANCELLED = 1, 2
WEIGHTS = {"YIELD": 3, "SLEEP": 3, "WORK": 1, "GIVE": 3, "TAKE": 3, "LOCK": 5, "UNLOCK": 3,
           "SEND": 4, "SEND_FRONT": 1, "OVERWRITE": 1, "RECEIVE": 4, "PEEK": 1, "SET": 2,
           "CLEAR": 1, "EVENTS": 3, "JOIN": 1, "CANCEL": 0.3, "PRIORITY": 1, "SELECT": 4}


def random_step(rng):
    operation = rng.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
    objects = {"EVENTS": 4, "JOIN": JOBS, "CANCEL": JOBS, "PRIORITY": JOBS}.get(operation, 2)
    values = {"PRIORITY": (0, 8), "SET": (1, 16), "CLEAR": (1, 16), "EVENTS": (1, 16)}
    return (operation, rng.randrange(objects), rng.randrange(*values.get(operation, (1, 200))),
            rng.choice([0, 1, 2, 3, 5, 9]))


class Job:
    def __init__(self, number, priority, steps):
        self.number, self.steps = number, steps
        self.priority = self.own_priority = priority
        self.ended = self.body = self.result = self.deadline = None
        self.is_cancelled = False


class Wait:
    """One thing that a job waits for. attempt() returns None, or does it and returns its result."""

    def __init__(self, job, key, attempt, item=None, label=lambda result: result):
        self.job, self.key, self.attempt, self.item, self.label = job, key, attempt, item, label


class Model:
    def __init__(self, capacities, jobs):
        self.capacities, self.jobs = capacities, jobs
        self.queues, self.counts, self.owners, self.flags = [[], []], [0, 0], [None, None], 0
        self.now, self.ready, self.waits, self.trace = 0, list(jobs), [], []
        self.arrivals = itertools.count()

    def waiters(self, *key):
        return sorted((wait for wait in self.waits if wait.key == key),
                      key=lambda wait: -wait.job.priority)

    def wake(self, job, result):
        self.waits = [wait for wait in self.waits if wait.job is not job]
        job.result, job.deadline = result, None
        self.ready.append(job)

    def grant(self, wait, result):
        self.wake(wait.job, wait.label(result))

    def change_priority(self, job, priority):
        if priority != job.priority:
            job.priority = priority
            self.waits.sort(key=lambda wait: wait.job is job)
            self.ready.sort(key=lambda other: other is job)

    def inherit_priority(self, donor, mutex):
        while mutex is not None and self.owners[mutex].priority < donor.priority:
            self.change_priority(self.owners[mutex], donor.priority)
            mutex = self.get_awaited_mutex(self.owners[mutex])

    def get_awaited_mutex(self, job):
        keys = [wait.key for wait in self.waits if wait.job is job]
        return keys[0][1] if len(keys) == 1 and keys[0][0] == "mutex" else None

    def unlock(self, job, mutex):
        if self.owners[mutex] is job:
            self.owners[mutex] = None
            if job not in self.owners:
                self.change_priority(job, job.own_priority)
            for wait in self.waiters("mutex", mutex)[:1]:
                self.owners[mutex] = wait.job
                self.grant(wait, 1)

    def lock(self, job, mutex):
        def attempt():
            if not self.owners[mutex]:
                self.owners[mutex] = job
                return 1
        return Wait(job, ("mutex", mutex), attempt)

    def take(self, job, semaphore):
        def attempt():
            if self.counts[semaphore]:
                self.counts[semaphore] -= 1
                return 1
        return Wait(job, ("semaphore", semaphore), attempt)

    def give(self, semaphore):
        for wait in self.waiters("semaphore", semaphore):
            self.grant(wait, 1)
            return 1
        self.counts[semaphore] += 1
        if self.counts[semaphore] > 2:
            self.counts[semaphore] = 2
            return 0
        return 1

    def send(self, job, queue, item, front=False):
        def attempt():
            for wait in self.waiters("receive", queue):
                self.grant(wait, item)
                if wait.item != "peek":
                    return 1
            if len(self.queues[queue]) < self.capacities[queue]:
                self.queues[queue].insert(0 if front else JOBS, item)
                return 1
        return Wait(job, ("send", queue), attempt, (item, front))

    def receive(self, job, queue, peek=False):
        def attempt():
            items, senders = self.queues[queue], self.waiters("send", queue)[:1]
            offered = items + [wait.item[0] for wait in senders]
            if not offered or peek:
                return offered[0] if offered else None
            for wait in senders:
                items.insert(min(1, len(items)) if wait.item[1] else JOBS, wait.item[0])
                self.grant(wait, 1)
            return items.pop(0)
        return Wait(job, ("receive", queue), attempt, "peek" if peek else None)

    def seen(self, mask, options):
        seen = self.flags & mask
        return seen if seen == mask or not options & 1 else 0

    def events(self, job, mask, options):
        def attempt():
            seen = self.seen(mask, options)
            self.flags &= ~seen if options & 2 else ~0
            return seen or None
        return Wait(job, ("events",), attempt, (mask, options))

    def set_flags(self, flags):
        self.flags |= flags
        consumed = 0
        for wait in self.waiters("events"):
            seen = self.seen(*wait.item)
            if seen and wait in self.waits:
                consumed |= seen if wait.item[1] & 2 else 0
                self.grant(wait, seen)
        self.flags &= ~consumed
        return self.flags

    def join(self, job, other):
        return Wait(job, ("join", other), lambda: self.jobs[other].ended)

    def choices(self, job, which, value):
        waits = [self.take(job, which), self.receive(job, which), self.send(job, 1 - which, value),
                 self.events(job, value & 7 or 1, 1), self.events(job, 8, 2),
                 self.join(job, value % JOBS), self.lock(job, which)][:1 + value % 7]
        for index, wait in enumerate(waits):
            wait.label = lambda result, index=index: index + (10 * result if index == 1 else 0)
        return waits

    def wait(self, job, waits, timeout, failure):
        for wait in waits:
            result = wait.attempt()
            if result is not None:
                return wait.label(result)
        if waits and not timeout:
            return failure
        for wait in waits:
            # A plain lock donates first, so a waiter that this raises stays ahead of the donor.
            self.waits += [wait] * (len(waits) > 1)
            if wait.key[0] == "mutex":
                self.inherit_priority(job, wait.key[1])
            self.waits += [wait] * (len(waits) == 1)
        self.ready.remove(job)
        deadline = self.now + timeout
        job.deadline = (deadline + (deadline == WRAP), next(self.arrivals))
        if job.is_cancelled:
            self.wake(job, None)
        yield "waited"
        result, job.result = job.result, None
        return failure if result is None else result

    def overwrite(self, job, queue, item):
        items = self.queues[queue]
        if not self.send(job, queue, item).attempt() and items:
            items[:] = items[1:] + [item]
        return len(items)

    def cancel(self, job):
        if not job.ended:
            job.is_cancelled = True
            if job.deadline:
                self.wake(job, None)

    def set_priority(self, job, priority):
        if not job.ended:
            job.own_priority = priority
            if job not in self.owners or priority > job.priority:
                self.change_priority(job, priority)
            self.inherit_priority(job, self.get_awaited_mutex(job))

    def perform(self, job, operation, which, value, timeout):
        waiting = {
            "SLEEP": lambda: ([], 0),
            "TAKE": lambda: ([self.take(job, which)], 0),
            "LOCK": lambda: ([self.lock(job, which)], 0),
            "SEND": lambda: ([self.send(job, which, value)], 0),
            "SEND_FRONT": lambda: ([self.send(job, which, value, True)], 0),
            "RECEIVE": lambda: ([self.receive(job, which)], -1),
            "PEEK": lambda: ([self.receive(job, which, True)], -1),
            "EVENTS": lambda: ([self.events(job, value, which)], 0),
            "JOIN": lambda: ([self.join(job, which)], 0),
            "SELECT": lambda: (self.choices(job, which, value), -1),
        }
        immediate = {
            "WORK": lambda: setattr(self, "now", self.now + timeout),
            "GIVE": lambda: self.give(which),
            "UNLOCK": lambda: self.unlock(job, which),
            "OVERWRITE": lambda: self.overwrite(job, which, value),
            "SET": lambda: self.set_flags(value),
            "CLEAR": lambda: setattr(self, "flags", self.flags & ~value),
            "CANCEL": lambda: self.cancel(self.jobs[which]),
            "PRIORITY": lambda: self.set_priority(self.jobs[which], value),
        }
        if operation == "YIELD":
            yield "yielded"
            return 0
        if operation == "LOCK" and self.owners[which] is job:
            return 2
        if operation in immediate:
            return immediate[operation]() or 0
        waits, failure = waiting[operation]()
        return (yield from self.wait(job, waits, timeout, failure))

    def print(self, job, result):
        self.trace.append(f"{job.number} at {self.now}, priority {job.priority}: {result}")

    def interpret(self, job):
        try:
            for step in job.steps:
                self.print(job, (yield from self.perform(job, *step)))
        finally:
            self.unlock(job, 0)
            self.unlock(job, 1)
            self.print(job, 99)

    def resume(self, job):
        job.body = job.body or self.interpret(job)
        if job.is_cancelled and job.result is None:
            job.body.close()
            job.ended = CANCELLED
        else:
            outcome = next(job.body, None)
            if outcome:
                return outcome
            job.ended = RETURNED
        self.ready.remove(job)
        for wait in self.waiters("join", job.number):
            self.grant(wait, job.ended)

    def sleepers(self):
        return sorted((job for job in self.jobs if job.deadline), key=lambda job: job.deadline)

    def run(self):
        while self.ready or self.sleepers():
            job = max(self.ready, key=lambda job: job.priority, default=None)
            outcome = self.resume(job) if job else None
            if not job:
                self.now = self.sleepers()[0].deadline[0]
            for sleeper in self.sleepers():
                if sleeper.deadline[0] <= self.now:
                    self.wake(sleeper, None)
            if outcome == "yielded":
                self.ready.sort(key=lambda other: other is job)
        return self.trace + ["ran: 1"]


def scenarios(seed, count, steps=12):
    """Returns the text of scenarios.inc, and the lines that script.c must print for it."""
    rng = random.Random(seed)
    table, trace = [], []
    for _ in range(count):
        capacities = [rng.randrange(4) for _ in range(2)]
        levels = rng.choice([1, 2, 8])
        jobs = [Job(number, rng.randrange(levels),
                    [random_step(rng) for _ in range(rng.randrange(steps))])
                for number in range(JOBS)]
        table += [("YIELD", 0, capacity, 0) for capacity in capacities]
        for job in jobs:
            table += [("YIELD", 0, job.priority, 0), *job.steps, ("END", 0, 0, 0)]
        trace += Model(capacities, jobs).run()
    return "".join("{%s, %d, %d, %d},\n" % step for step in table), trace
