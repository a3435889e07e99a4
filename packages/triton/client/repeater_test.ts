/** The servers here speak only HTTP/2's side of gRPC, to retire, refuse and limit streams on demand. */
import { once } from "node:events";
import { constants, createServer } from "node:http2";
import { expect, onTestFinished, test } from "vitest";
import { testClient } from "../testdata/mod.ts";
import { Repeater } from "./repeater.ts";

function answer(stream) {
  if (stream.destroyed) return;
  stream.respond({ ":status": 200, "content-type": "application/grpc" }, { waitForTrailers: true });
  stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" })).end(Buffer.alloc(5));
}

async function serve(onStream, settings = {}) {
  const server = createServer({ settings }).listen(0, "127.0.0.1");
  server.on("stream", (stream) => onStream(stream.resume().on("error", () => {})));
  server.on("session", (session) => onTestFinished(() => session.destroy()));
  await once(server, "listening");
  const url = `127.0.0.1:${server.address().port}`;
  const repeater = new Repeater(url, { timeoutMs: 20_000 });
  onTestFinished(() => {
    repeater.close();
    server.close();
  });
  return {
    url,
    send: (count) => Promise.all(Array.from({ length: count }, () => repeater.send("m", Buffer.alloc(5)))),
  };
}

test("requests past the server's limit on streams are in flight together, on further connections", async () => {
  const [waiting, sessions] = [[], new Set()];
  const gather = (stream) => {
    sessions.add(stream.session);
    if (waiting.push(stream) === 10) waiting.forEach(answer);
  };
  await (await serve(gather, { maxConcurrentStreams: 3 })).send(10);
  expect(sessions.size).toBe(4);
});

test("requests behind a GOAWAY go on a new connection, and none runs twice", async () => {
  let ran = 0;
  const { send } = await serve((stream) => {
    if (stream.id > 9) return;
    if (stream.id === 9) stream.session.goaway(constants.NGHTTP2_NO_ERROR, 9);
    ran++;
    answer(stream);
  });
  await send(20);
  expect(ran).toBe(20);
});

test("a refused stream is sent again, by the repeater and by the client", async () => {
  let seen = 0;
  const { url, send } = await serve((stream) =>
    seen++ % 2 ? answer(stream) : stream.close(constants.NGHTTP2_REFUSED_STREAM),
  );
  await send(1);
  await testClient(url).isLive();
  expect(seen).toBe(4);
});

test.each([
  [constants.NGHTTP2_REFUSED_STREAM, 11, "refused it 11 times"],
  [constants.NGHTTP2_INTERNAL_ERROR, 1, "INTERNAL_ERROR"],
])("a stream that is always reset with code %i is sent %i times", async (code, times, message) => {
  let seen = 0;
  const { send } = await serve((stream) => ++seen && stream.close(code));
  await expect(send(1)).rejects.toThrow(message);
  expect(seen).toBe(times);
});
