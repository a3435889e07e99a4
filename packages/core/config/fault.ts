import { InputError, type Place } from "../errors.ts";

/** What is wrong with a config's text, at an offset in its text. */
export interface Fault {
  offset: number;
  message: string;
  fix: string;
  /** `placeholder`: a template variable has no value. `tolerated`: Triton accepts it, but it cannot be what was meant. */
  kind?: "placeholder" | "tolerated";
}

/** Carries a fault after which the rest of the text cannot be read. */
export class SyntaxFault extends Error {
  readonly fault: Fault;

  constructor(fault: Fault) {
    super(fault.message);
    this.fault = fault;
  }
}

/** A function from an offset in the text to its line and column. */
export function positionsIn(text: string): (offset: number) => { line: number; column: number } {
  const starts = [0];
  for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) starts.push(end + 1);
  return (offset) => {
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  };
}

/** A fault as an error for the user. */
export function faultError(text: string, { offset, message, fix }: Fault, file?: Place["file"]): InputError {
  return new InputError(message, fix, { file, ...positionsIn(text)(offset) });
}
