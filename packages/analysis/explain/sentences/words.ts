/** Figures and names as they stand in a sentence. */
import { counted as countedExactly, formatNumber } from "@tritonsim/core";
import { nameOf } from "../situation/mod.ts";

export const ms = (value: number): string => `${formatNumber(value)} ms`;

export const perSecond = (value: number): string => `${formatNumber(value)}/s`;

/** A count that may be a mean: whole numbers lose their decimals. */
export const amount = (value: number): string => String(Number(formatNumber(value)));

/** An {@link amount} with its noun. */
export const counted = (value: number, noun: string): string => countedExactly(Number(amount(value)), noun);

/** A model's name keeps its case at the start of a sentence, but the stand-in for one does not. */
export const sentence = (text: string): string => text.replace(/^the model/, "The model");

/** As in "a, b and c". */
export function allOf(names: string[]): string {
  return names.length < 2 ? names.join("") : `${names.slice(0, -1).join(", ")} and ${names.at(-1)}`;
}

/** The same for models, where a long list may be cut short. */
export function listOf(items: { model?: string | undefined }[]): string {
  const names = items.length > 6 ? [...items.slice(0, 5).map(nameOf), `${items.length - 5} more`] : items.map(nameOf);
  return allOf(names);
}
