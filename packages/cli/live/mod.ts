export { measureOptions, readLiveInputs } from "./inputs.ts";
export { addLiveOptions, keepEvery, type LiveFlags } from "./options.ts";
export { appendWhole, prepareReport } from "./report_files.ts";
export { runText } from "./run_text.ts";
export { withServer } from "./server.ts";
export { inSession } from "./session.ts";
