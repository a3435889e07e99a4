/** Writes a runnable copy of `model_repository`, with stand-ins for the two networks. */
import { InputError } from "@tritonsim/core";
import { stagePipeline } from "@tritonsim/core/staging";
import { program } from "commander";

program
  .argument("<folder>", "a new or empty folder")
  .option("--python-only", "for a server with no GPU and only the Python backend")
  .action((folder: string, options: { pythonOnly?: boolean }) => {
    try {
      stagePipeline(folder, options);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      program.error(`${error.message}\n${error.fix}`, { exitCode: 2 });
    }
    console.log(`Staged with stand-in networks. Serve it with: tritonserver --model-repository ${folder}`);
  })
  .parse();
