export { MAX_DOCUMENT_BYTES, readDocument, writeDocument } from "./document.ts";
export { between, described, field, fields, whole } from "./schema.ts";
export { validate, validateLong } from "./validate.ts";
