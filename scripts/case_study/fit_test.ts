import { expect, test } from "vitest";
import { fitRival } from "./fit.ts";
import { GUESSES, predict, settingsOf } from "./model.ts";
import { FIGURES } from "./published.ts";

test("the figures that scale faster than linearly are the only suspect ones, and none with batching is fitted", () => {
  expect(FIGURES.filter(({ use }) => use === "suspect").map(({ fps }) => fps)).toEqual([8.0, 11.6]);
  expect(FIGURES.filter(({ use }) => use === "fitted").map(({ column }) => column.batching)).toEqual(
    Array(10).fill(false),
  );
});

test("fitRival recovers the client's cost from a figure that the client limits", () => {
  const figure = FIGURES.find(({ layout, column }) => layout === "client" && column.label === "c=8");
  const { throughput } = predict({ ...GUESSES, clientPreMs: 25 }, "client", figure.column, settingsOf(figure.column));
  const { clientPreMs } = fitRival({ label: "", own: {} }, [{ ...figure, fps: throughput, gpu: undefined }]);
  expect(Math.abs(clientPreMs / 25 - 1)).toBeLessThan(0.05);
});
