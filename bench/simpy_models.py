"""The SimPy baselines. `simpy_models.py SYSTEM REQUESTS` prints the CPU time and the latency of one run, as JSON."""

import json
import random
import sys
import time
from collections import Counter, deque
from functools import partial

import simpy


def mm1(env):
    """One server with exponential service of 1 ms, at load 0.9. Gives the mean gap and a request's process."""
    server = simpy.Resource(env)

    def request(latencies):
        sent = env.now
        with server.request() as turn:
            yield turn
            yield env.timeout(random.expovariate(1))
        latencies.append(env.now - sent)

    return 1 / 0.9, request


class Model:
    """What tritonsim simulates of a model: Triton's batcher with no delay, its instances and its statistics.

    The batcher is a process of its own. It builds up to two batches ahead for each instance, and the newest grows
    until it is full or taken.
    """

    def __init__(self, env, instances, max_batch, base_ms, item_ms):
        self.env = env
        self.requests = simpy.Store(env)
        self.batches = simpy.Store(env, capacity=2 * instances)
        self.growing = None
        self.sizes = Counter()
        self.queue_ms = self.compute_ms = self.busy_ms = 0
        env.process(self.batcher(max_batch))
        for _ in range(instances):
            env.process(self.instance(base_ms, item_ms))

    def submit(self):
        answer = self.env.event()
        self.requests.put((self.env.now, answer))
        return answer

    def batcher(self, max_batch):
        while True:
            request = yield self.requests.get()
            if self.growing is not None and len(self.growing) < max_batch:
                self.growing.append(request)
            else:
                self.growing = [request]
                yield self.batches.put(self.growing)

    def instance(self, base_ms, item_ms):
        while True:
            batch = yield self.batches.get()
            if batch is self.growing:
                self.growing = None
            start, ms = self.env.now, base_ms + item_ms * len(batch)
            yield self.env.timeout(ms)
            self.sizes[len(batch)] += 1
            self.busy_ms += ms
            for entered, answer in batch:
                self.queue_ms += start - entered
                self.compute_ms += ms
                answer.succeed()


class BareModel:
    """The least that gives the same latency here: a free instance takes all that waits. No batcher, no statistics."""

    def __init__(self, env, instances, max_batch, base_ms, item_ms):
        self.env = env
        self.queue = deque()
        self.idle = deque()
        for _ in range(instances):
            env.process(self.instance(max_batch, base_ms, item_ms))

    def submit(self):
        answer = self.env.event()
        self.queue.append(answer)
        if self.idle:
            self.idle.popleft().succeed()
        return answer

    def instance(self, max_batch, base_ms, item_ms):
        while True:
            while not self.queue:
                woken = self.env.event()
                self.idle.append(woken)
                yield woken
            batch = [self.queue.popleft() for _ in range(min(max_batch, len(self.queue)))]
            yield self.env.timeout(base_ms + item_ms * len(batch))
            for answer in batch:
                answer.succeed()


def ensemble(env, stage):
    """Three batching stages in a row, at 800 requests a second."""
    stages = [stage(env, 2, 8, 1, 1.5), stage(env, 1, 16, 4, 0.5), stage(env, 2, 8, 2, 1)]

    def request(latencies):
        sent = env.now
        for model in stages:
            yield model.submit()
        latencies.append(env.now - sent)

    return 1 / 0.8, request


SYSTEMS = {"mm1": mm1, "ensemble": partial(ensemble, stage=Model), "bare": partial(ensemble, stage=BareModel)}


def main(system, count):
    random.seed(1)
    start = time.process_time()
    env = simpy.Environment()
    gap_ms, request = SYSTEMS[system](env)
    latencies = []

    def source():
        for _ in range(count):
            env.process(request(latencies))
            yield env.timeout(random.expovariate(1 / gap_ms))

    env.process(source())
    env.run()
    mean_ms = sum(latencies) / count
    print(json.dumps({"cpuMs": 1000 * (time.process_time() - start), "meanMs": mean_ms}))


main(sys.argv[1], int(sys.argv[2]))
