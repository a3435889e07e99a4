import {
  type ClientHttp2Session,
  connect,
  constants,
  type IncomingHttpHeaders,
  type OutgoingHttpHeaders,
} from "node:http2";
import { unescape as percentDecode } from "node:querystring";
import { status } from "@grpc/grpc-js";
import { encodeRequest, type InferRequest } from "../protocol/mod.ts";
import { type ClientOptions, DEFAULT_TIMEOUT_MS, pemBuffers, SERVICE, WINDOW_BYTES } from "./connection.ts";
import { TritonError } from "./errors.ts";

/** A request as gRPC puts it on the wire: a byte that says "not compressed", its length, and the message. */
export function frameRequest(request: InferRequest): Uint8Array {
  const message = encodeRequest(request);
  const prefix = Buffer.alloc(5);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

/**
 * Sends framed requests again and again, and drops the responses unread. It speaks gRPC straight over HTTP/2, since
 * grpc-js copies every message and adds time to every call, which a load generator would report as the server's.
 */
export class Repeater {
  readonly #url: string;
  readonly #options: ClientOptions;
  readonly #headers: OutgoingHttpHeaders;
  #session: ClientHttp2Session | undefined;
  #isClosed = false;

  constructor(url: string, options: ClientOptions) {
    this.#url = url;
    this.#options = options;
    this.#headers = {
      ...Object.fromEntries(
        new Headers([...(options.headers ?? [])].map(([name, value]): [string, string] => [name, value])),
      ),
      ":method": "POST",
      ":path": `${SERVICE}/ModelInfer`,
      "content-type": "application/grpc",
      te: "trailers",
    };
  }

  /** The connection, made anew if a gateway has retired the last one. */
  #connection(): ClientHttp2Session {
    if (this.#session && !this.#session.closed && !this.#session.destroyed) return this.#session;
    const { tls } = this.#options;
    const [ca, key, cert] = pemBuffers(tls ?? {});
    const session = connect(`${tls ? "https" : "http"}://${this.#url}`, {
      ...{ ca, key, cert },
      maxSessionMemory: 2 ** 20,
      settings: { initialWindowSize: WINDOW_BYTES },
    });
    session.on("connect", () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
    // Each request hears of the error too.
    session.on("error", () => undefined);
    this.#session = session;
    return session;
  }

  /** Resolves when the whole response has arrived, and rejects with a `TritonError`. */
  send(model: string, frame: Uint8Array): Promise<void> {
    const { timeoutMs = DEFAULT_TIMEOUT_MS } = this.#options;
    return new Promise((resolve, reject) => {
      const fail = (code: status, details: string) =>
        reject(new TritonError(`run "${model}" at ${this.#url}`, code, details));
      if (this.#isClosed) return fail(status.CANCELLED, "the connection was closed");
      const stream = this.#connection().request(this.#headers);
      const timer = setTimeout(() => {
        fail(status.DEADLINE_EXCEEDED, `no answer in ${timeoutMs / 1000} s`);
        stream.close(constants.NGHTTP2_CANCEL);
      }, timeoutMs);
      let isAnswered = false;
      // A refusal has its status in the headers, and anything else in the trailers.
      const onHeaders = ({
        "grpc-status": code,
        "grpc-message": message = "",
        ":status": http = "200",
      }: IncomingHttpHeaders) => {
        isAnswered = code === "0";
        if (isAnswered) resolve();
        else if (code !== undefined) fail(Number(code), percentDecode(String(message)));
        else if (Number(http) !== 200) fail(status.UNAVAILABLE, `HTTP status ${http}`);
      };
      stream.on("response", onHeaders).on("trailers", onHeaders);
      stream.on("error", (error: Error) => fail(status.UNAVAILABLE, error.message));
      stream.on("close", () => {
        clearTimeout(timer);
        if (!isAnswered) fail(status.UNAVAILABLE, "the connection dropped");
      });
      stream.resume().end(frame);
    });
  }

  /** Ends the connection. Requests in flight fail. */
  close(): void {
    this.#isClosed = true;
    this.#session?.destroy();
  }
}
