/**
 * Fetches Triton's metrics from a Prometheus server.
 *
 * @module
 */
export { type MonitoringQuery, monitoringPages, type Page } from "./pages.ts";
export { Prometheus } from "./prometheus.ts";
