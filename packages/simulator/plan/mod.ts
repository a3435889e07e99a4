/**
 * Searches for better configurations.
 *
 * @module
 */
export { type Suggestion, suggestChanges } from "./suggest.ts";
