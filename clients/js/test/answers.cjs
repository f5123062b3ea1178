// Make the calls that questions.sql prints, and count those that agree.  The first few that do not are shown.
/* global console */
const { readFileSync } = require("node:fs");
const ids = require("postgres-snowflake");

function result(name, parameters) {
  try {
    return ids[name](...parameters);
  } catch (error) {
    if (error instanceof RangeError) return "error";
    throw error;
  }
}

function asInSql(key, value) {
  if (this[key] instanceof Date) return this[key].getTime();
  return typeof value === "bigint" ? String(value) : value;
}

const counts = { decode: 0, fromTimestamp: 0, toCode: 0, fromCode: 0, errors: 0 };
const differences = [];
for (const line of readFileSync(0, "utf8").split("\n")) {
  const [name, expected, ...parameters] = JSON.parse(line);
  const actual = JSON.stringify(result(name, parameters), asInSql);
  if (actual === JSON.stringify(expected)) counts[expected === "error" ? "errors" : name]++;
  else differences.push(`${line} gives ${actual}`);
}
for (const difference of differences.slice(0, 20)) console.log(difference);
for (const [name, count] of Object.entries(counts)) console.log(`${name}: ${count} agree`);
