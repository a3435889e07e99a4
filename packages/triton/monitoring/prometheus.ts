/** Prometheus's HTTP API, which Thanos, Mimir and VictoriaMetrics also serve. */
import { InputError } from "@tritonsim/core";
import * as z from "zod/mini";

/** Prometheus gives up on a query after two minutes by default. */
const TIMEOUT_MS = 150_000;

/** The server refused a query for the samples or the points in it. A shorter one may pass. */
export class TooLargeError extends InputError {}

const TOO_LARGE = /too many samples|maximum resolution|exceed|too (large|many)/i;

function causeOf(error: unknown): string {
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  return cause instanceof Error ? cause.message || ("code" in cause ? String(cause.code) : cause.name) : String(cause);
}

function messageIn(body: string): string | undefined {
  try {
    return z.object({ error: z.string() }).parse(JSON.parse(body)).error.slice(0, 300);
  } catch {
    return undefined;
  }
}

/** One server. */
export class Prometheus {
  /** The address without its password, for messages. */
  readonly name: string;
  private readonly headers: Record<string, string> = {};

  /** `token` is sent as a bearer token. A user and password in `url` are sent as basic authentication. */
  constructor(url: string, token?: string) {
    const full = url.includes("://") ? url : `http://${url}`;
    const parsed = URL.canParse(full) ? new URL(full) : undefined;
    if (!parsed || !/^https?:$/.test(parsed.protocol))
      throw new InputError("Cannot read the address of Prometheus", "Write it as in http://prometheus:9090");
    // What a browser shows of Prometheus's own page, or of its API, is taken off.
    this.name = parsed.origin + parsed.pathname.replace(/\/(graph|query|api\/v1(\/\w*)?)?\/*$/, "");
    const { username, password } = parsed;
    const bytes = (text: string) =>
      text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    if (token && !/^[!-~]+$/.test(token))
      throw new InputError(
        "Cannot send the token: it holds a space or an unusual character",
        'Give the token alone, without "Bearer"',
      );
    if (token) this.headers.authorization = `Bearer ${token}`;
    else if (username) this.headers.authorization = `Basic ${btoa(bytes(`${username}:${password}`))}`;
  }

  /** The text of the answer to a query. */
  async ask(endpoint: "query" | "query_range", parameters: Record<string, string | number>): Promise<string> {
    const query = new URLSearchParams(Object.entries(parameters).map(([key, value]) => [key, String(value)]));
    const { status, body } = await this.get(`${this.name}/api/v1/${endpoint}?${query}`);
    if (status === 200 && /"status"\s*:\s*"success"/.test(body)) return body;
    const [message, place] = [messageIn(body), { file: this.name }];
    if (status === 401 || status === 403)
      throw new InputError(
        `Prometheus refused access (${status})`,
        "Put a bearer token in PROMETHEUS_TOKEN, or user:password@ in the address",
        place,
      );
    if (message === undefined) {
      const fix =
        status >= 500 || status === 429 ? "Try again later" : "Give the address under which /api/v1/query is served";
      throw new InputError(`It answered with status ${status}, and not as Prometheus does`, fix, place);
    }
    if (TOO_LARGE.test(message))
      throw new TooLargeError(
        `Prometheus refused the query: ${message}`,
        "Narrow it with `selector`, or shorten `since`",
        place,
      );
    throw new InputError(
      `Prometheus refused the query: ${message}`,
      status === 400 ? 'Write `selector` as in job="triton",namespace="prod"' : "Try again later",
      place,
    );
  }

  private async get(url: string): Promise<{ status: number; body: string }> {
    try {
      const response = await fetch(url, { headers: this.headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
      return { status: response.status, body: await response.text() };
    } catch (error) {
      const fix = "Check the address. For a private certificate, name its authority in NODE_EXTRA_CA_CERTS";
      throw new InputError(`Cannot reach Prometheus: ${causeOf(error)}`, fix, { file: this.name });
    }
  }
}
