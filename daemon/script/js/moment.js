// What scripts commonly ask of Moment.js: now or an ISO 8601 time, moved, compared and formatted in English.

import { extend, inPart } from "./host.js";

const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
/** `Date`'s names for the parts of a time, from the largest. */
const PARTS = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"];
const UNITS = { y: "year", M: "month", d: "day", h: "hour", m: "minute", s: "second", ms: "millisecond", w: "week" };
/** @type {Record<string, number>} */
const LENGTHS = { week: 6048e5, day: 864e5, hour: 36e5, minute: 6e4, second: 1e3, millisecond: 1 };
const ISO = /^(\d{4}-\d\d-(\d\d))(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/;
const TOKENS = /\[(.*?)\]|Do|([YMDdHhmsSZwWgGkL])\2*|[AaXxQEe]/g;

/** @param {any} given */
function unitOf(given) {
  const unit = Reflect.get(UNITS, given) ?? String(given).toLowerCase().replace(/s$/, "");
  if (!Object.values(UNITS).includes(unit)) throw new Error(`Moment's unit '${given}' is not available`);
  return unit;
}

/** @type {(value: number, width?: number) => string} */
const pad = (value, width = 2) => String(value).padStart(width, "0");

/** @type {(input: any, isUtc: boolean) => Date} */
function parse(input, isUtc) {
  if (typeof input !== "string") return input === undefined ? new Date() : new Date(+(input ?? NaN));
  const [, date, day, time = "00:00", zone = isUtc ? "Z" : ""] = ISO.exec(input) ?? [];
  if (!date) return new Date(input);
  // `Date` would make March of the 30th of February.
  if (new Date(date).getUTCDate() !== Number(day)) return new Date(NaN);
  return new Date(`${date}T${time}${zone.replace(/(\d\d)(\d\d)/, "$1:$2")}`);
}

class Moment {
  /**
   * @param {Date} time
   * @param {boolean} isUtc
   */
  constructor(time, isUtc) {
    this.time = time;
    this.inUtc = isUtc;
    return inPart("moment()", this);
  }

  /**
   * Reads a part of the time, or sets it.
   * @param {string} name
   * @param {number} [value]
   * @returns {any}
   */
  part(name, value) {
    const method = `${value === undefined ? "get" : "set"}${this.inUtc ? "UTC" : ""}${name}`;
    const result = Reflect.get(this.time, method).call(this.time, value);
    return value === undefined ? result : this;
  }

  /** @type {(amount: any, unit?: string) => Moment} */
  add(amount, given = "ms") {
    if (typeof amount === "object") {
      for (const [unit, count] of Object.entries(amount)) this.add(count, unit);
      return this;
    }
    const [count, unit] = [Number(amount), unitOf(given)];
    if (unit === "year" || unit === "month")
      return this.month(this.month() + Math.round(count * (unit === "year" ? 12 : 1)));
    if (unit === "week" || unit === "day")
      return this.part("Date", this.part("Date") + Math.round(count * (unit === "week" ? 7 : 1)));
    this.time = new Date(+this + count * LENGTHS[unit]);
    return this;
  }

  /** @type {(amount: any, unit?: string) => Moment} */
  subtract(amount, unit) {
    if (typeof amount !== "object") return this.add(-amount, unit);
    return this.add(Object.fromEntries(Object.entries(amount).map(([unit, count]) => [unit, -count])));
  }

  /** @type {(value?: number) => any} A day that the new month lacks becomes its last. */
  month(value) {
    if (value === undefined) return this.part("Month");
    const day = this.part("Date");
    this.part("Date", 1).part("Month", value).part("Date", day);
    return this.part("Date") === day ? this : this.part("Date", 0);
  }

  /** @type {(value?: number) => any} */
  day(value) {
    return value === undefined ? this.part("Day") : this.add(value - this.day(), "d");
  }

  /** @type {(unit: string) => Moment} */
  startOf(given) {
    const unit = unitOf(given);
    if (unit === "week") return this.day(0).startOf("day");
    for (const name of PARTS.slice(Object.values(UNITS).indexOf(unit) + 1)) this.part(name, name === "Date" ? 1 : 0);
    return this;
  }

  /** @type {(unit: string) => Moment} */
  endOf(unit) {
    return this.startOf(unit).add(1, unit).add(-1);
  }

  /** @type {(other: unknown, unit?: string, isExact?: boolean) => number} */
  diff(other, given = "ms", isExact = false) {
    const [that, unit] = [new Moment(parse(other, false), this.inUtc), unitOf(given)];
    // A day stays a day when the clocks change.
    const shift = unit === "day" || unit === "week" ? (this.utcOffset() - that.utcOffset()) * 6e4 : 0;
    const difference =
      unit in LENGTHS ? (+this - +that + shift) / LENGTHS[unit] : months(this, that) / (unit === "year" ? 12 : 1);
    return isExact ? difference : Math.trunc(difference) || 0;
  }

  /** @param {unknown[]} offset */
  utcOffset(...offset) {
    if (offset.length > 0)
      throw new Error("Setting a moment's utcOffset is not available. There are utc() and local()");
    return this.inUtc ? 0 : -this.time.getTimezoneOffset() || 0;
  }

  format(pattern = this.inUtc ? "YYYY-MM-DDTHH:mm:ss[Z]" : "YYYY-MM-DDTHH:mm:ssZ") {
    if (!this.isValid()) return "Invalid date";
    const texts = tokensOf(this);
    return pattern.replace(TOKENS, (token, literal) => {
      if (literal === undefined && !(token in texts)) throw new Error(`Moment's format ${token} is not available`);
      return String(literal ?? texts[token]);
    });
  }

  /** @type {(isUtc: boolean) => Moment} */
  zoned(isUtc) {
    this.inUtc = isUtc;
    return this;
  }

  isValid() {
    return !Number.isNaN(+this);
  }

  valueOf() {
    return +this.time;
  }
}

/** @type {(a: Moment, b: Moment) => number} How many months `a` lies after `b`. */
function months(a, b) {
  if (a.part("Date") < b.part("Date")) return -months(b, a);
  const whole = (a.part("FullYear") - b.part("FullYear")) * 12 + a.month() - b.month();
  const back = (/** @type {number} */ count) => +new Moment(new Date(+a), a.inUtc).add(-count, "M");
  const rest = back(whole) - +b;
  return whole + rest / Math.abs(back(whole) - back(whole + (rest > 0 ? 1 : -1)));
}

/** @type {(moment: Moment) => Record<string, string | number>} */
function tokensOf(moment) {
  const [year, month, D, H, m, s, milliseconds] = PARTS.map((name) => moment.part(name));
  const [offset, d, h, A] = [moment.utcOffset(), moment.day(), H % 12 || 12, H < 12 ? "AM" : "PM"];
  const Z = `${offset < 0 ? "-" : "+"}${pad(Math.trunc(Math.abs(offset) / 60))}:${pad(Math.abs(offset) % 60)}`;
  const numbers = Object.entries({ M: month + 1, D, H, h, m, s });
  const fractions = Array.from({ length: 9 }, (_, at) => at + 1);
  return {
    ...Object.fromEntries(numbers),
    ...Object.fromEntries(numbers.map(([name, value]) => [name + name, pad(value)])),
    ...Object.fromEntries(fractions.map((n) => ["S".repeat(n), pad(milliseconds, 3).padEnd(n, "0").slice(0, n)])),
    ...{ YYYY: pad(year, 4), YY: pad(year % 100), MMMM: MONTHS[month], MMM: MONTHS[month].slice(0, 3) },
    ...{ d, dddd: DAYS[d], ddd: DAYS[d].slice(0, 3), Do: D + (["th", "st", "nd", "rd"][D > 20 ? D % 10 : D] ?? "th") },
    ...{ A, a: A.toLowerCase(), Z, ZZ: Z.replace(":", ""), X: Math.floor(+moment / 1000), x: +moment },
  };
}

/** @type {(moment: Moment) => Moment} */
const clone = (moment) => new Moment(new Date(+moment), moment.inUtc);

/** @type {(holds: (time: number, start: number, end: number) => boolean) => Word} */
const compares =
  (holds) =>
  (it, other, unit = "ms") =>
    holds(+parse(other, false), +clone(it).startOf(unit), +clone(it).endOf(unit));

/** @typedef {(moment: Moment, ...values: any[]) => unknown} Word */
/** @type {Record<string, Word>} The methods that fit on a line. */
const words = {
  ...Object.fromEntries(
    Object.entries({ year: 0, date: 2, hour: 3, minute: 4, second: 5, millisecond: 6 }).flatMap(([name, at]) =>
      [name, `${name}s`].map((word) => [word, /** @type {Word} */ ((it, value) => it.part(PARTS[at], value))]),
    ),
  ),
  clone,
  utc: (it) => it.zoned(true),
  local: (it) => it.zoned(false),
  unix: (it) => Math.floor(+it / 1000),
  toDate: (it) => new Date(+it),
  toISOString: (it) => it.time.toJSON(),
  toJSON: (it) => it.time.toJSON(),
  toString: (/** @type {Moment} */ it) => it.format("ddd MMM DD YYYY HH:mm:ss [GMT]ZZ"),
  isBefore: compares((time, _, end) => end < time),
  isAfter: compares((time, start) => start > time),
  isSame: compares((time, start, end) => start <= time && time <= end),
  isSameOrBefore: compares((time, start) => start <= time),
  isSameOrAfter: compares((time, _, end) => end >= time),
};
for (const [name, word] of Object.entries(words)) {
  /** @type {(this: Moment, ...values: unknown[]) => unknown} */
  const value = function (...values) {
    return word(this, ...values);
  };
  extend(Moment.prototype, name, value);
}

const ISO_8601 = Symbol("ISO 8601");

/** @type {(isUtc: boolean) => (input?: unknown, format?: unknown) => Moment} */
const maker = (isUtc) => (input, format) => {
  const isPlain = input == null || input instanceof Date || input instanceof Moment || typeof input !== "object";
  if (!isPlain || (format !== undefined && format !== ISO_8601))
    throw new Error("Moment reads only ISO 8601, milliseconds and dates here. Take other forms apart yourself");
  const time = format && !ISO.test(String(input)) ? new Date(NaN) : parse(input, isUtc);
  return new Moment(time, isUtc || (input instanceof Moment && input.inUtc));
};

const unix = (/** @type {number} */ seconds) => maker(false)(seconds * 1000);

export const moment = inPart("moment", Object.assign(maker(false), { utc: maker(true), unix, ISO_8601 }));
