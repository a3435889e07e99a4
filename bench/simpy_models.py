"""The SimPy baselines. `simpy_models.py MODEL REQUESTS` prints the CPU time and the latency of one run, as JSON."""

import json
import random
import sys
import time
from collections import deque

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


class Stage:
    """A model with a textbook batcher and no queue delay: a free instance takes all that waits, up to the maximum."""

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


def ensemble(env):
    """Three batching stages in a row, at 800 requests a second. It keeps no statistics but the latencies."""
    stages = [Stage(env, 2, 8, 1, 1.5), Stage(env, 1, 16, 4, 0.5), Stage(env, 2, 8, 2, 1)]

    def request(latencies):
        sent = env.now
        for stage in stages:
            yield stage.submit()
        latencies.append(env.now - sent)

    return 1 / 0.8, request


def main(model, count):
    random.seed(1)
    start = time.process_time()
    env = simpy.Environment()
    gap_ms, request = {"mm1": mm1, "ensemble": ensemble}[model](env)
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
