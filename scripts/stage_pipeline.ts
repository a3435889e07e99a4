/** Writes a runnable copy of `model_repository`, with stand-ins for the two networks. */
import { InputError } from "@tritonsim/core";
import { stagePipeline } from "@tritonsim/e2e/staging";
import { program } from "commander";
import { stageSuites } from "../packages/e2e/suites/stage.ts";

program
  .argument("<folder>", "a new or empty folder")
  .option("--python-only", "for a server with no GPU and only the Python backend")
  .option("--suites", "all that the live suites need, for a server at TRITON_URL")
  .action((folder: string, options: { pythonOnly?: boolean; suites?: boolean }) => {
    try {
      if (options.suites) stageSuites(folder);
      else stagePipeline(folder, options);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      program.error(`${error.message}\n${error.fix}`, { exitCode: 2 });
    }
    console.log(`Staged with stand-in networks. Serve it with: tritonserver --model-repository ${folder}`);
  })
  .parse();
