/** The report's worker, which simulates while the page stays responsive. */
import { answer, type Question } from "./whatif/mod.ts";

addEventListener("message", ({ data }: MessageEvent<Question>) => postMessage(answer(data)));
