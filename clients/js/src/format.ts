// Formats as people write them.  Whatever is read here means the same to the database.

/** An epoch and a layout, as `SELECT epoch, layout FROM snowflake_status` gives them. */
export interface Format {
  /** A preset, a Date, Unix milliseconds or an ISO date.  The default is "twitter". */
  epoch?: string | Date | number | bigint;
  /** A preset, or bits such as "41/4/8".  The default is that of the epoch's preset, or else "41/10/12". */
  layout?: string;
}

const presets = new Map<string, [epoch: number, layout: string]>([
  ["twitter", [1288834974657, "41/5+5/12"]],
  ["discord", [1420070400000, "41/5+5/12"]],
  ["idgen", [1420070400000, "41/10/12"]],
  ["pgedge", [1672531200000, "41/10/12"]],
  ["tsid", [1577836800000, "41/10/12"]],
  ["clickhouse", [0, "41/10/12"]],
  ["instagram", [1314220021721, "40/13/10"]],
  ["mastodon", [0, "47/0/16"]],
  ["sonyflake", [1409529600000, "time=39, sequence=8, node=16, tick=10ms"]],
  ["sonyflake2", [1735689600000, "time=39, sequence=8, node=16, tick=10ms"]],
]);

const digits = /^\+?(\d+(?:_\d+|[,.' ]\d{3})*)(?:u?ll?|n|[iu]64|\.0| ?ms)?$/;
const isoDate = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ t](\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)? ?(?:z|utc|gmt)?(?:([-+])(0\d|1[0-5]|\d$)(?::?([0-5]\d))?)?$/;

/** Also true of an object from another realm, such as a test runner's. */
export const is = (kind: string, value: unknown) => Object.prototype.toString.call(value) === `[object ${kind}]`;

function clean(value: unknown): string {
  const text = String(value);
  if (text.length > 256) throw new RangeError("An epoch, a layout or a time may have at most 256 characters.");
  return text.toLowerCase().replace(/\s+/g, " ").trim();
}

/** With no offset it is in UTC, where `new Date(text)` would take it for local time.  Other text gives NaN. */
function readDate(text: string): number {
  const [, year, month, day, hour = 0, minute = 0, second = 0, sign = "+", hours = 0, minutes = 0] = isoDate.exec(text) ?? [];
  const midnight = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day)));
  if (midnight.getUTCFullYear() !== Number(year) || midnight.getUTCMonth() !== Number(month) - 1 || Number(hour) > 23) return NaN;
  const offset = Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes));
  return midnight.getTime() + (Number(hour) * 60 + Number(minute) - offset) * 60000 + Number(`${String(second)}e3`);
}

/** The result may have a fraction. */
export function toMilliseconds(time: Date | number | bigint | string, what = "time"): number {
  const date = is("Date", time) ? Number(time) : readDate(clean(time));
  if (!Number.isNaN(date)) return date;
  const ms = typeof time === "number" ? time : Number(digits.exec(clean(time))?.[1]?.replace(/\D/g, ""));
  if (ms > 0 && ms < 1e11) throw new RangeError(`${String(ms)} looks like seconds. Pass a Date, or Unix milliseconds.`);
  if (Math.abs(ms) < Date.UTC(10000, 0)) return ms;
  throw new RangeError(`"${String(time)}" is no ${what}. Pass a Date, Unix milliseconds or an ISO date.`);
}

/** The bits of time, the node's high and low part and the sequence, and then the tick's milliseconds. */
function readFields(text: string): { fields: (string | undefined)[]; hasSign: boolean } {
  const named = /^(?:(?:time|node|seq|sequence)[=:]\d+(?:\+\d+)?[,;]*|tick[=:][\d.]+(?:m?s|m?secs?|(?:milli)?seconds?)[,;]*)+$/;
  if (named.test(text) && !/(time|node|seq|tick).*\1/.test(text)) {
    const [time, node, sequence] = ["time", "node", "seq"].map((name) => new RegExp(`${name}\\w*.([\\d+]+)`).exec(text)?.[1]);
    const [, tick = "1", unit = "m"] = /tick.([\d.]+)(.)/.exec(text) ?? [];
    const [high, low] = node?.split("+") ?? [];
    return { fields: [time, high, low, sequence, unit === "m" ? tick : `${tick}e3`], hasSign: false };
  }
  const list = text.replace(/^\|(.*?)\|?$/, "$1").split(/[-/,|:;]/.exec(text)?.[0] ?? "+");
  const hasSign = list.length > 3 && Number(list[0]) === 1;
  const bits = list.slice(Number(hasSign)).join("~");
  const match = /^(\d+)~(\d+)(?:\+(\d+))?~(\d+)$/.exec(bits) ?? /^(\d+)~(\d+)~(\d+)~(?!0*1$)(\d+)$/.exec(bits);
  return { fields: [...(match?.slice(1) ?? []), "1"], hasSign };
}

function readLayout(layout: string) {
  const text = layout.replace(/(?<=\d) ?bits?/g, "").replace(/(?<!\d) | (?!\d)/g, "");
  const { fields, hasSign } = readFields(text);
  const [counted = NaN, high = NaN, low, sequenceBits = NaN, tickMs = NaN] = fields.map((field) => (field ? Number(field) : undefined));
  const nodeBits = high + (low ?? 0);
  // Those who count all 64 bits count the sign as time.
  const timeBits = counted - Number(!hasSign && counted + nodeBits + sequenceBits === 64);
  const isValid = timeBits >= 1 && nodeBits <= 31 && high * (low ?? NaN) !== 0 && sequenceBits >= 1 && sequenceBits <= 31
    && timeBits + nodeBits + sequenceBits <= 63 && Number.isInteger(tickMs) && tickMs >= 1 && tickMs <= 1000;
  if (!isValid) throw new RangeError(`"${layout}" is no layout. Pass a preset, or up to 63 bits of time, node and sequence, as in 41/4/8.`);
  return { timeBits, nodeBits, lowBits: low ?? 0, sequenceBits, tickMs, isNodeLast: /seq.*node/.test(text) };
}

/** A text stands for the epoch, as it does in SQL. */
export function readFormat(format: Format | string = {}) {
  const given = typeof format === "string" ? { epoch: format } : format;
  // Other keys may be misspelt ones, unless both are there.
  if (!is("Object", given) || Object.keys({ epoch: 0, layout: 0, ...given }).length > 2 && !("epoch" in given && "layout" in given)) {
    throw new TypeError('That is no format. Pass an object such as { epoch: "twitter", layout: "41/4/8" }.');
  }
  const { epoch = "twitter", layout = "" } = given;
  const [epochMs, ownLayout] = presets.get(clean(epoch)) ?? [toMilliseconds(epoch, "epoch or preset"), "41/10/12"];
  if (epochMs < 0 || epochMs >= Date.UTC(10000, 0) || !Number.isInteger(epochMs)) {
    throw new RangeError("The epoch has to be a whole millisecond of the years 1970 to 9999.");
  }
  return { epochMs, ...readLayout(presets.get(clean(layout))?.[1] ?? (clean(layout) || ownLayout)) };
}
