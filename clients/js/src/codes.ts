// Public codes.  A code is one AES block, of an ID's 8 bytes and 8 of the prefix's hash, which vouch for it.
// No message may show the key or the prefix.
import { is } from "./format.js";
import { type Id, readId } from "./ids.js";

/** 16 or 32 bytes, or their hex digits as a string. */
export type Key = Uint8Array | string;

const alphabet = "0123456789abcdefghjkmnpqrstvwxyz";
const base32 = "0123456789abcdefghijklmnopqrstuv";

function coder(key: Key, prefix: string) {
  // An import would keep the rest of the package out of a browser's bundle.
  const crypto = process.getBuiltinModule("node:crypto");
  const hex = typeof key === "string" ? /^\s*(?:\\x|0x)?((?:[\da-f]{32}){1,2})\s*$/i.exec(key)?.[1] : undefined;
  const bytes = is("Uint8Array", key) ? Buffer.from(key) : Buffer.from(hex ?? "", "hex");
  if (![16, 32].includes(bytes.length) || /^[\da-f]+$/i.test(bytes.toString("latin1"))) {
    throw new RangeError("Invalid key for public codes. Pass 16 or 32 random bytes, or their hex digits as a string.");
  }
  if (typeof prefix !== "string" || !/^[a-z\d_]{0,32}$/.test(prefix)) {
    throw new RangeError("Invalid prefix for public codes. Use up to 32 lower-case letters, digits and underscores.");
  }
  return {
    start: prefix && `${prefix}_`,
    tag: crypto.createHash("sha256").update(prefix).digest().readBigUInt64BE(),
    crypt: (create: "createCipheriv" | "createDecipheriv", block: bigint) => {
      const cipher = crypto[create](`aes-${String(bytes.length * 8)}-ecb`, bytes, null).setAutoPadding(false);
      return BigInt(`0x${cipher.update(block.toString(16).padStart(32, "0"), "hex", "hex")}`);
    },
  };
}

/** An opaque code for an ID, as `snowflake_to_code` makes it. */
export function toCode(id: Id, key: Key, prefix = ""): string {
  const { start, tag, crypt } = coder(key, prefix);
  const digits = crypt("createCipheriv", (readId(id) << 64n) | tag).toString(32).padStart(26, "0");
  return start + digits.replace(/./g, (digit) => alphabet.charAt(base32.indexOf(digit)));
}

/** The ID of a code, or null if it was not made with this key and prefix. */
export function fromCode(code: string, key: Key, prefix = ""): bigint | null {
  const { start, tag, crypt } = coder(key, prefix);
  if (typeof code !== "string" || code.length > 256 || !/^[ \t\n\f\r]*[\w-]+[ \t\n\f\r]*$/.test(code)) return null;
  const text = code.trim().replaceAll("-", "").toLowerCase();
  const digits = text.slice(start.length).replaceAll("o", "0").replace(/[il]/g, "1");
  if (!text.startsWith(start) || !/^[0-7][\da-hjkmnp-tv-z]{25}$/.test(digits)) return null;
  const block = crypt("createDecipheriv", Array.from(digits).reduce((sum, digit) => sum * 32n + BigInt(alphabet.indexOf(digit)), 0n));
  return BigInt.asUintN(64, block) === tag && block >> 127n === 0n ? block >> 64n : null;
}
