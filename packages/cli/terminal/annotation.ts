import { isAbsolute, relative, sep } from "node:path";
import type { Place } from "@tritonsim/core";
import { plain } from "./output.ts";

/** A path from the working folder, which in CI is the checkout, if the file lies in it. */
export function checkoutPath(file: string): string {
  const path = relative(process.cwd(), file);
  return path.split(sep)[0] === ".." || isAbsolute(path) ? file : path.split(sep).join("/");
}

/** A workflow command, which GitHub Actions shows beside a line of a pull request. */
export function annotation(level: string, { file = "", line, column }: Place, title: string, text: string): string {
  const path = checkoutPath(file).replace(/[%\r\n:,]/g, encodeURIComponent);
  const message = text.replace(/[%\r\n]/g, encodeURIComponent);
  return plain(`::${level} file=${path},line=${line},col=${column},title=${title}::${message}`);
}
