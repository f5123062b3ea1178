// The time, the node and the sequence of an ID.
import { type Format, readFormat, toMilliseconds } from "./format.js";

/** A number is taken only if it is a safe integer, since a larger one may have been rounded. */
export type Id = bigint | string | number;

export interface Parts {
  createdAt: Date;
  nodeId: number;
  sequence: number;
  /** The node's two parts in a layout such as 41/5+5/12, and otherwise the node alone. */
  nodeParts: number[];
}

export function readId(id: Id, bits = 63): bigint {
  if (typeof id === "number" && id > Number.MAX_SAFE_INTEGER) {
    throw new RangeError(`The number ${String(id)} may have been rounded. Keep IDs as bigints or strings.`);
  }
  const digits = /^\s{0,64}\+?(\d{1,64})\s{0,64}$/.exec(typeof id === "object" ? "" : String(id))?.[1];
  if (digits === undefined || BigInt(digits) >> BigInt(bits) > 0n) {
    throw new RangeError(`"${String(id).slice(0, 64)}" is no ID. Pass an integer from 0 to 2^${String(bits)} - 1, and the format that made it.`);
  }
  return BigInt(digits);
}

/** The parts of an ID, as `snowflake_decode` gives them. */
export function decode(id: Id, format?: Format | string): Parts {
  const { epochMs, timeBits, nodeBits, lowBits, sequenceBits, tickMs, isNodeLast } = readFormat(format);
  const value = readId(id, timeBits + nodeBits + sequenceBits);
  const field = (shift: number, bits: number) => Number(BigInt.asUintN(bits, value >> BigInt(shift)));
  const createdAt = new Date(epochMs + field(nodeBits + sequenceBits, timeBits) * tickMs);
  if (Number.isNaN(createdAt.getTime())) {
    throw new RangeError(`The time of ID ${String(value)} is too late for a Date. Pass the format that made it.`);
  }
  const nodeId = field(isNodeLast ? 0 : sequenceBits, nodeBits);
  const nodeParts = lowBits > 0 ? [nodeId >> lowBits, nodeId % 2 ** lowBits] : [nodeId];
  return { createdAt, nodeId, sequence: field(isNodeLast ? nodeBits : 0, sequenceBits), nodeParts };
}

/** When an ID was created. */
export function toTimestamp(id: Id, format?: Format | string): Date {
  return decode(id, format).createdAt;
}

/** The lowest ID whose time is not before this one: 0 before the epoch, and 2^63 - 1 past the format's end. */
export function fromTimestamp(date: Date | number | string, format?: Format | string): bigint {
  const { epochMs, timeBits, nodeBits, sequenceBits, tickMs } = readFormat(format);
  const tick = (BigInt(Math.max(Math.ceil(toMilliseconds(date)) - epochMs, 0)) + BigInt(tickMs - 1)) / BigInt(tickMs);
  return tick >> BigInt(timeBits) > 0n ? 2n ** 63n - 1n : tick << BigInt(nodeBits + sequenceBits);
}
