export { cumulativeShares, Random } from "./random.ts";
