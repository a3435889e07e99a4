/** A stand-in for the few Docker API calls that Testcontainers makes. It runs nothing, and records what it is asked. */
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

/** Listens on a Unix socket. `behave` starts afresh; its `port` is where the container is said to be published. */
export async function startDockerEngine(socket) {
  const calls = [];
  const containers = new Map();
  let behaviour = {};
  const inspect = ({ HostConfig, Labels }) => ({
    Name: "/triton",
    Config: { Hostname: "triton", Labels },
    HostConfig,
    State: { Status: behaviour.exits ? "exited" : "running", Running: !behaviour.exits },
    NetworkSettings: {
      Networks: {},
      Ports: Object.fromEntries(
        Object.keys(HostConfig.PortBindings).map((port) => [
          port,
          [{ HostIp: "127.0.0.1", HostPort: `${behaviour.port}` }],
        ]),
      ),
    },
  });
  const routes = {
    "GET /info": () => [200, { OperatingSystem: "stand-in", OSType: "linux" }],
    "GET /containers/json": () => [200, []],
    "GET /images/.+/json": () => [200, { Config: {} }],
    "POST /build": () => [200, { stream: "built" }],
    "POST /containers/create": (body) => {
      containers.set("c1", JSON.parse(body));
      return [201, { Id: "c1" }];
    },
    "POST /containers/c1/start": () => (behaviour.startError ? [500, { message: behaviour.startError }] : [204]),
    "POST /containers/c1/stop": () => [204],
    "GET /containers/c1/json": () => [200, inspect(containers.get("c1"))],
    "GET /containers/c1/logs": () => [200, behaviour.log ?? ""],
    "DELETE /containers/c1": () => [containers.delete("c1") ? 204 : 404],
  };
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://engine");
    const call = { name: `${request.method} ${pathname}`, query: searchParams, body: await buffer(request) };
    calls.push(call);
    const route = Object.entries(routes).find(([pattern]) => new RegExp(`^${pattern}$`).test(call.name));
    const [status, body] = route?.[1](call.body) ?? [501, { message: `the stand-in has no ${call.name}` }];
    response.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(socket), "listening");
  return {
    calls,
    containers,
    behave(next) {
      behaviour = next;
      calls.length = 0;
    },
    stop: () => server.close().closeAllConnections(),
  };
}
