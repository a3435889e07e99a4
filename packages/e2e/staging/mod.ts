/**
 * Makes the checkout's `model_repository` runnable without trained weights. It is not part of the published package.
 *
 * @module
 */
export { stagePipeline } from "./stage.ts";
