export { fromCode, type Key, toCode } from "./codes.js";
export type { Format } from "./format.js";
export { decode, fromTimestamp, type Id, type Parts, toTimestamp } from "./ids.js";
