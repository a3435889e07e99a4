import { randomInt } from "node:crypto";
import {
  cumulativeShares,
  InputError,
  type ModelConfig,
  Random,
  type RequestKind,
  sequenceLengths,
} from "@tritonsim/core";
import type { InferStream, TritonClient } from "../client/mod.ts";
import { Repeater } from "../client/mod.ts";
import type { Sender } from "./load/mod.ts";
import { type Prepared, prepareRequests, type RequestOptions } from "./requests.ts";
import type { Work, WorkContext } from "./work.ts";

/** How requests to a model are made and sent. */
export interface ModelWorkOptions extends RequestOptions {
  /** Sends on a stream, as sequences and decoupled models always do. */
  streaming?: boolean | undefined;
}

interface Sequence {
  id: number | string;
  left: number;
}

function hasTextIds({ sequence_batching }: ModelConfig): boolean {
  const controls = sequence_batching?.control_input.flatMap(({ control }) => control) ?? [];
  return controls.some(({ kind, data_type }) => kind === "CONTROL_SEQUENCE_CORRID" && data_type === "TYPE_STRING");
}

/** Sends one sequence after another. The stream keeps their requests in order. */
function sequenceSender(stream: InferStream, next: (kind?: RequestKind) => Prepared, begin: () => Sequence): Sender {
  let sequence: Sequence | undefined;
  const send = async ({ request, items }: Prepared, last: boolean) => {
    const start = sequence === undefined;
    const current = sequence ?? begin();
    const end = last || --current.left <= 0;
    sequence = end ? undefined : current;
    await stream.infer({ ...request, sequence: { id: current.id, start, end } });
    return items;
  };
  return {
    send: (kind) => send(next(kind), false),
    async close() {
      // An open sequence would hold its slot until it timed out.
      if (sequence) await send(next(), true);
    },
  };
}

/** Requests straight to one model, or to each model of a mix. */
export async function modelWork(context: WorkContext, options: ModelWorkOptions): Promise<Work> {
  const { served, scenario, signal, defer } = context;
  const { mix, seed = 1 } = scenario;
  const requests = await prepareRequests(context, options);
  const random = new Random(seed, "requests");
  const shares = cumulativeShares(mix?.map(({ weight = 1 }) => weight) ?? [1]);
  let sent = 0;
  const next = (kind: RequestKind = mix?.[random.pick(shares)] ?? scenario.arrivals?.[0] ?? {}): Prepared => {
    const variants = requests.of(kind);
    const prepared = variants[sent++ % variants.length];
    if (!prepared) throw new TypeError("Cannot send a kind of request that was not prepared");
    return prepared;
  };

  // An ensemble takes sequences if any of its steps does.
  const configs = [...served.models.values()].map(({ config }) => config);
  const stateful = configs.find(({ sequence_batching }) => sequence_batching);
  if (stateful && new Set(requests.all.map(({ config }) => config)).size > 1) {
    throw new InputError(`Cannot mix the sequences of "${stateful.name}" with other models`, "Measure it alone");
  }
  // Far from the ids of other clients, and within 32 bits, which is all that some models take.
  let lastId = randomInt(2 ** 29, 2 ** 30);
  const drawLength = sequenceLengths(scenario, random);
  const begin = (): Sequence => {
    lastId++;
    return { id: configs.some(hasTextIds) ? String(lastId) : lastId, left: drawLength() };
  };
  const streaming = options.streaming || configs.some((config) => config.model_transaction_policy?.decoupled);

  // One for each sender, because Triton answers a stream's requests in order: a waiting one would hold up the rest.
  const streams = new Map<number, InferStream>();
  const repeaters = new Map<TritonClient, Repeater>();
  const closeAll = () => {
    for (const channel of [...streams.values(), ...repeaters.values()]) channel.close();
  };
  signal.addEventListener("abort", closeAll);
  defer(closeAll);
  const sendingBy = (send: (prepared: Prepared) => Promise<unknown>): Sender => ({
    async send(kind) {
      const prepared = next(kind);
      await send(prepared);
      return prepared.items;
    },
  });
  return {
    requestBytes: requests.all.reduce((most, { frame }) => Math.max(most, frame.length), 0),
    open(client, index) {
      if (streaming || stateful) {
        const stream = streams.get(index) ?? client.openStream();
        streams.set(index, stream);
        return stateful ? sequenceSender(stream, next, begin) : sendingBy(({ request }) => stream.infer(request));
      }
      const repeater = repeaters.get(client) ?? new Repeater(client.url, client.options);
      repeaters.set(client, repeater);
      return sendingBy(({ request, frame }) => repeater.send(request.model, frame));
    },
  };
}
