#!/usr/bin/env node
// Print the SQL edition.  The package holds what scripts/sql-edition prints for each choice of flags, less the schema.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";

const read = (name: string) => readFileSync(new URL(`../sql/${name}`, import.meta.url), "utf8");

/** As in SQL, capitals count only inside double quotes. */
function quoteSchema(given: string): string {
  const text = given.replace(/^[ \t-\r]+|[ \t-\r]+$/g, "");
  const name = /^"(.*)"$/s.exec(text)?.[1] ?? text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  if (name.trim() === "" || Buffer.byteLength(name) > 63) throw new Error("--schema takes a name of 1 to 63 bytes.");
  if (/^pg_|["$'\\\p{Cc}]/u.test(name)) {
    throw new Error(`a schema's name may not start with pg_, or have ", $, ', \\ or a control character in it. Choose another.`);
  }
  if (/^snowflake_(private|node)$/.test(name)) throw new Error(`${name} is for snowflake's own use. Choose another schema.`);
  return name === "public" ? name : `"${name}"`;
}

function output(): string {
  const flag = { type: "boolean" } as const;
  const { values } = parseArgs({
    options: { schema: { type: "string" }, core: flag, partitions: flag, uninstall: flag, "to-extension": flag, help: { ...flag, short: "h" } },
  });
  if (values.help) return read("usage.txt").replace("@command@", "npx postgres-snowflake");
  const choice = (["core", "partitions", "uninstall", "to-extension"] as const).filter((name) => values[name]);
  if (choice.length > 1 && choice.join() !== "core,partitions") {
    throw new Error(`--${choice.join(" and --")} do not go together. Choose one.`);
  }
  const file = choice.join("-").replace(/^(partitions)?$/, "all");
  return read(`${file}.sql`).split('"@schema@"').join(quoteSchema(values.schema ?? "public"));
}

function fail(error: unknown) {
  console.error(`error: ${(error as Error).message}`);
  process.exitCode = 2;
}

try {
  process.stdout.on("error", fail).write(output());
} catch (error) {
  fail(error);
}
