// Reads from a tool's JSON Schema what a form needs to know about its parameters.

import { asText } from "../lib/format.js";

/** @import {JsonObject} from "../lib/rpc.js" */

/**
 * @typedef {object} Parameter
 * @property {string} name
 * @property {boolean} required
 * @property {string} type The JSON Schema type, or `any`.
 * @property {string} description
 * @property {unknown[]} [choices] All the values that it can have, if that is a fixed list.
 * @property {unknown} [defaultValue]
 * @property {unknown} [sample] A value to start from, which shows the shape.
 * @property {string} [itemType] The type of an array's items.
 */

/** How many levels of objects and arrays a sample shows. */
const SAMPLE_DEPTH = 3;
/** How many references and unions are looked through in a row. A schema may refer to itself. */
const MAX_UNWRAPS = 8;

/**
 * @param {JsonObject | undefined} root
 * @returns {Parameter[]}
 */
export function parametersOf(root) {
  const object = unwrap(root, root);
  const requiredNames = Array.isArray(object.required) ? object.required : [];
  return Object.entries(object.properties ?? {}).map(([name, property]) => {
    const schema = unwrap(root, property);
    return {
      name,
      required: requiredNames.includes(name),
      type: typeOf(schema),
      description: asText(schema.description),
      choices: choicesOf(schema),
      defaultValue: schema.default,
      sample: sampleOf(root, schema, SAMPLE_DEPTH),
      itemType: typeOf(unwrap(root, schema.items)),
    };
  });
}

/**
 * The first of a schema's types that is not `null`.
 * @param {JsonObject} schema
 * @returns {string}
 */
function typeOf(schema) {
  const types = Array.isArray(schema.type) ? schema.type : [schema.type];
  return types.find((type) => typeof type === "string" && type !== "null") ?? "any";
}

/**
 * @param {JsonObject} schema
 * @returns {unknown[] | undefined}
 */
function choicesOf(schema) {
  if (Array.isArray(schema.enum)) return schema.enum;
  const branches = schema.oneOf ?? schema.anyOf ?? [schema];
  if (Array.isArray(branches) && branches.length > 0) {
    const constants = branches.map((branch) => branch?.const);
    if (!constants.includes(undefined)) return constants;
  }
  return typeOf(schema) === "boolean" ? [true, false] : undefined;
}

/**
 * @param {JsonObject | undefined} root
 * @param {JsonObject} schema
 * @param {number} depth How many more levels the sample may have.
 * @returns {unknown}
 */
function sampleOf(root, schema, depth) {
  if (schema.default !== undefined) return schema.default;
  const choices = choicesOf(schema);
  if (choices) return choices[0] ?? null;
  switch (typeOf(schema)) {
    case "string":
      return "";
    case "number":
    case "integer":
      return schema.minimum ?? 0;
    case "array": {
      const items = unwrap(root, schema.items);
      return depth > 0 && items.properties ? [sampleOf(root, items, depth - 1)] : [];
    }
    case "object": {
      if (depth <= 0) return {};
      const properties = Object.entries(schema.properties ?? {});
      const members = properties.map(([name, property]) => [name, sampleOf(root, unwrap(root, property), depth - 1)]);
      return Object.fromEntries(members);
    }
    default:
      return null;
  }
}

/**
 * Looks through references, and through a union of one type and null.
 * @param {JsonObject | undefined} root
 * @param {any} schema
 * @returns {JsonObject}
 */
function unwrap(root, schema) {
  let merged = { ...schema };
  for (let round = 0; round < MAX_UNWRAPS; round++) {
    const { $ref, anyOf, oneOf, allOf, ...rest } = merged;
    const inner = typeof $ref === "string" ? resolveReference(root, $ref) : onlyBranch([anyOf, oneOf, allOf].flat());
    if (!inner) break;
    merged = { ...inner, ...rest };
  }
  return merged;
}

/**
 * Follows a reference such as `#/$defs/Item`, whose part after the `#` is a JSON Pointer.
 * @param {JsonObject | undefined} root
 * @param {string} reference
 */
function resolveReference(root, reference) {
  let target = root;
  for (const segment of reference.split("/").slice(1)) {
    const key = segment.replaceAll("~1", "/").replaceAll("~0", "~");
    target = target?.[key];
  }
  return target;
}

/**
 * The one branch of a union that is not of the type `null`, if there is exactly one.
 * @param {any[]} branches
 */
function onlyBranch(branches) {
  const others = branches.filter((branch) => branch && branch.type !== "null");
  return others.length === 1 ? others[0] : undefined;
}
