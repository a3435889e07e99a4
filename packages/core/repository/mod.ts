export type { Repository } from "./repository.ts";
