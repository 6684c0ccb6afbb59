// What scripts commonly ask of Moment.js: now or an ISO 8601 time, moved, compared and formatted in English.

import { extend, inPart } from "./host.js";

const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
/** `Date`'s names for the parts of a time, from the largest. */
const PARTS = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"];
/** The units by their abbreviations. All but the last are in the order of `PARTS`. */
const UNITS = { y: "year", M: "month", d: "day", h: "hour", m: "minute", s: "second", ms: "millisecond", w: "week" };
/**
 * The milliseconds of each unit that has a fixed length.
 * @type {Record<string, number>}
 */
const LENGTHS = { week: 6048e5, day: 864e5, hour: 36e5, minute: 6e4, second: 1e3, millisecond: 1 };
const ISO = /^(\d{4}-\d\d-(\d\d))(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/;
const TOKENS = /\[(.*?)\]|Do|([YMDdHhmsSZwWgGkL])\2*|[AaXxQEe]/g;

/**
 * Returns a unit's name in the singular, for any of its spellings.
 * @param {any} given
 */
function unitOf(given) {
  const unit = Reflect.get(UNITS, given) ?? String(given).toLowerCase().replace(/s$/, "");
  if (!Object.values(UNITS).includes(unit)) throw new Error(`Moment's unit '${given}' is not available`);
  return unit;
}

/** @type {(value: number, width?: number) => string} */
const pad = (value, width = 2) => String(value).padStart(width, "0");

/**
 * Reads a time. A text without a zone is in UTC or in local time, as `isUtc` says.
 * @type {(input: any, isUtc: boolean) => Date}
 */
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
    const count = Number(amount);
    const unit = unitOf(given);
    if (unit === "year" || unit === "month") {
      const monthCount = Math.round(unit === "year" ? count * 12 : count);
      return this.month(this.month() + monthCount);
    }
    if (unit === "week" || unit === "day") {
      const dayCount = Math.round(unit === "week" ? count * 7 : count);
      return this.part("Date", this.part("Date") + dayCount);
    }
    this.time = new Date(+this + count * LENGTHS[unit]);
    return this;
  }

  /** @type {(amount: any, unit?: string) => Moment} */
  subtract(amount, unit) {
    if (typeof amount !== "object") return this.add(-amount, unit);
    return this.add(Object.fromEntries(Object.entries(amount).map(([unit, count]) => [unit, -count])));
  }

  /**
   * Reads the month, or sets it. A day that the new month lacks becomes its last.
   * @type {(value?: number) => any}
   */
  month(value) {
    if (value === undefined) return this.part("Month");
    const day = this.part("Date");
    this.part("Date", 1).part("Month", value).part("Date", day);
    return this.part("Date") === day ? this : this.part("Date", 0);
  }

  /**
   * Reads the day of the week, or moves to another day of the same week.
   * @type {(value?: number) => any}
   */
  day(value) {
    return value === undefined ? this.part("Day") : this.add(value - this.day(), "d");
  }

  /** @type {(unit: string) => Moment} */
  startOf(given) {
    const unit = unitOf(given);
    if (unit === "week") return this.day(0).startOf("day");
    const smallerParts = PARTS.slice(Object.values(UNITS).indexOf(unit) + 1);
    for (const name of smallerParts) this.part(name, name === "Date" ? 1 : 0);
    return this;
  }

  /** @type {(unit: string) => Moment} */
  endOf(unit) {
    return this.startOf(unit).add(1, unit).add(-1);
  }

  /** @type {(other: unknown, unit?: string, isExact?: boolean) => number} */
  diff(other, given = "ms", isExact = false) {
    const that = new Moment(parse(other, false), this.inUtc);
    const unit = unitOf(given);
    // A day stays a day when the clocks change.
    const shift = unit === "day" || unit === "week" ? (this.utcOffset() - that.utcOffset()) * 6e4 : 0;
    const difference =
      unit in LENGTHS ? (+this - +that + shift) / LENGTHS[unit] : months(this, that) / (unit === "year" ? 12 : 1);
    return isExact ? difference : Math.trunc(difference) || 0;
  }

  /** @param {unknown[]} offset */
  utcOffset(...offset) {
    if (offset.length > 0) {
      throw new Error("Setting a moment's utcOffset is not available. There are utc() and local()");
    }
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

/**
 * Returns how many months `moment` lies after `other`, with a fraction.
 * @type {(moment: Moment, other: Moment) => number}
 */
function months(moment, other) {
  if (moment.part("Date") < other.part("Date")) return -months(other, moment);
  const whole = (moment.part("FullYear") - other.part("FullYear")) * 12 + moment.month() - other.month();
  const monthsBefore = (/** @type {number} */ count) => +clone(moment).add(-count, "M");
  const rest = monthsBefore(whole) - +other;
  const monthLength = Math.abs(monthsBefore(whole) - monthsBefore(whole + (rest > 0 ? 1 : -1)));
  return whole + rest / monthLength;
}

/**
 * Returns the text for each token that `format` knows.
 * @type {(moment: Moment) => Record<string, string | number>}
 */
function tokensOf(moment) {
  const [year, month, date, hours, minutes, seconds, milliseconds] = PARTS.map((name) => moment.part(name));
  const weekday = moment.day();
  const offset = moment.utcOffset();
  const zone = `${offset < 0 ? "-" : "+"}${pad(Math.trunc(Math.abs(offset) / 60))}:${pad(Math.abs(offset) % 60)}`;
  const ordinalSuffix = ["th", "st", "nd", "rd"][date > 20 ? date % 10 : date] ?? "th";
  /** @type {Record<string, string | number>} */
  const tokens = {
    YYYY: pad(year, 4),
    YY: pad(year % 100),
    MMMM: MONTHS[month],
    MMM: MONTHS[month].slice(0, 3),
    Do: date + ordinalSuffix,
    dddd: DAYS[weekday],
    ddd: DAYS[weekday].slice(0, 3),
    d: weekday,
    A: hours < 12 ? "AM" : "PM",
    a: hours < 12 ? "am" : "pm",
    Z: zone,
    ZZ: zone.replace(":", ""),
    X: Math.floor(+moment / 1000),
    x: +moment,
  };
  // A doubled letter gives the number with two digits.
  const numbers = { M: month + 1, D: date, H: hours, h: hours % 12 || 12, m: minutes, s: seconds };
  for (const [letter, value] of Object.entries(numbers)) {
    tokens[letter] = value;
    tokens[letter + letter] = pad(value);
  }
  for (let digits = 1; digits <= 9; digits += 1) {
    tokens["S".repeat(digits)] = pad(milliseconds, 3).padEnd(digits, "0").slice(0, digits);
  }
  return tokens;
}

/** @type {(moment: Moment) => Moment} */
const clone = (moment) => new Moment(new Date(+moment), moment.inUtc);

/**
 * Makes a method that compares another time with the start and the end of the moment's unit.
 * @type {(holds: (time: number, start: number, end: number) => boolean) => MomentMethod}
 */
function compares(holds) {
  return (moment, other, unit = "ms") =>
    holds(+parse(other, false), +clone(moment).startOf(unit), +clone(moment).endOf(unit));
}

/**
 * Returns the methods that read or set one part of a time, each in the singular and the plural.
 * @returns {Record<string, MomentMethod>}
 */
function partAccessors() {
  /** @type {Record<string, MomentMethod>} */
  const accessors = {};
  const partIndexes = { year: 0, date: 2, hour: 3, minute: 4, second: 5, millisecond: 6 };
  for (const [name, index] of Object.entries(partIndexes)) {
    accessors[name] = (moment, value) => moment.part(PARTS[index], value);
    accessors[`${name}s`] = accessors[name];
  }
  return accessors;
}

/** @typedef {(moment: Moment, ...values: any[]) => unknown} MomentMethod */
/** @type {Record<string, MomentMethod>} The methods that fit on a line. */
const shortMethods = {
  ...partAccessors(),
  clone,
  utc: (moment) => moment.zoned(true),
  local: (moment) => moment.zoned(false),
  unix: (moment) => Math.floor(+moment / 1000),
  toDate: (moment) => new Date(+moment),
  toISOString: (moment) => moment.time.toJSON(),
  toJSON: (moment) => moment.time.toJSON(),
  toString: (/** @type {Moment} */ moment) => moment.format("ddd MMM DD YYYY HH:mm:ss [GMT]ZZ"),
  isBefore: compares((time, _, end) => end < time),
  isAfter: compares((time, start) => start > time),
  isSame: compares((time, start, end) => start <= time && time <= end),
  isSameOrBefore: compares((time, start) => start <= time),
  isSameOrAfter: compares((time, _, end) => end >= time),
};
for (const [name, method] of Object.entries(shortMethods)) {
  /** @type {(this: Moment, ...values: unknown[]) => unknown} */
  const value = function (...values) {
    return method(this, ...values);
  };
  extend(Moment.prototype, name, value);
}

const ISO_8601 = Symbol("ISO 8601");

/**
 * Makes `moment` or `moment.utc`.
 * @type {(isUtc: boolean) => (input?: unknown, format?: unknown) => Moment}
 */
const maker = (isUtc) => (input, format) => {
  const isPlain = input == null || input instanceof Date || input instanceof Moment || typeof input !== "object";
  if (!isPlain || (format !== undefined && format !== ISO_8601)) {
    throw new Error("Moment reads only ISO 8601, milliseconds and dates here. Take other forms apart yourself");
  }
  const time = format && !ISO.test(String(input)) ? new Date(NaN) : parse(input, isUtc);
  return new Moment(time, isUtc || (input instanceof Moment && input.inUtc));
};

const unix = (/** @type {number} */ seconds) => maker(false)(seconds * 1000);

export const moment = inPart("moment", Object.assign(maker(false), { utc: maker(true), unix, ISO_8601 }));
