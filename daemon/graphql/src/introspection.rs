//! Turns the answer to an introspection query into the schema's own language.

use serde_json::Value;

/// The query for a server's schema. It asks only for what every server knows, also an old one.
pub const INTROSPECTION: &str = "query IntrospectionQuery { __schema { \
    queryType { name } mutationType { name } subscriptionType { name } \
    directives { name locations args { ...Input } } \
    types { kind name description interfaces { name } possibleTypes { name } inputFields { ...Input } \
    enumValues(includeDeprecated: true) { name description deprecationReason } \
    fields(includeDeprecated: true) { name description deprecationReason args { ...Input } type { ...Ref } } } } } \
    fragment Input on __InputValue { name description defaultValue type { ...Ref } } \
    fragment Ref on __Type { kind name ofType { kind name ofType { kind name ofType { kind name ofType { \
    kind name ofType { kind name ofType { kind name ofType { kind name } } } } } } } }";

/// The types and directives that every schema has without defining them.
const BUILT_IN: [&str; 9] = ["String", "Int", "Float", "Boolean", "ID", "skip", "include", "deprecated", "specifiedBy"];

/// Returns the schema in an introspection's answer, or in the `data` of one. Returns `None` if there is no schema.
pub(crate) fn to_sdl(answer: &Value) -> Option<String> {
    let data = answer.get("data").unwrap_or(answer);
    let schema = data.get("__schema").filter(|schema| schema["types"].is_array())?;
    let mut lines = vec![schema_definition(schema)];
    lines.extend(items_of(&schema["directives"]).filter(|directive| is_custom(directive)).map(directive_definition));
    lines.extend(items_of(&schema["types"]).filter(|kind| is_custom(kind)).map(type_definition));
    Some(lines.join("\n"))
}

/// Whether a type or a directive is the server's own, and not a part of GraphQL.
fn is_custom(item: &Value) -> bool {
    let name = name_of(item);
    !name.starts_with("__") && !BUILT_IN.contains(&name)
}

fn schema_definition(schema: &Value) -> String {
    let mut roots = Vec::new();
    for operation in ["query", "mutation", "subscription"] {
        if let Some(root_type) = schema[format!("{operation}Type")]["name"].as_str() {
            roots.push(format!("{operation}: {root_type}"));
        }
    }
    format!("schema {{ {} }}", roots.join(" "))
}

fn directive_definition(directive: &Value) -> String {
    let locations: Vec<_> = items_of(&directive["locations"]).filter_map(Value::as_str).collect();
    format!("directive @{}{} on {}", name_of(directive), arguments_of(directive), locations.join(" | "))
}

fn type_definition(definition: &Value) -> String {
    let (keyword, body) = match definition["kind"].as_str().unwrap_or_default() {
        "OBJECT" => ("type", interfaces_and_fields(definition)),
        "INTERFACE" => ("interface", interfaces_and_fields(definition)),
        "UNION" => ("union", format!("= {}", join_names(&definition["possibleTypes"], " | "))),
        "ENUM" => ("enum", member_block(&definition["enumValues"])),
        "INPUT_OBJECT" => ("input", member_block(&definition["inputFields"])),
        _ => ("scalar", String::new()),
    };
    format!("{}{keyword} {} {body}", description_of(definition), name_of(definition))
}

fn interfaces_and_fields(definition: &Value) -> String {
    let interfaces = join_names(&definition["interfaces"], " & ");
    let fields = member_block(&definition["fields"]);
    if interfaces.is_empty() { fields } else { format!("implements {interfaces} {fields}") }
}

fn join_names(types: &Value, separator: &str) -> String {
    let names: Vec<_> = items_of(types).map(name_of).collect();
    names.join(separator)
}

fn member_block(members: &Value) -> String {
    let definitions: Vec<_> = items_of(members).map(member_definition).collect();
    format!("{{ {} }}", definitions.join(" "))
}

/// Writes a field, an argument or a value of an enum.
fn member_definition(member: &Value) -> String {
    let mut text = format!("{}{}{}", description_of(member), name_of(member), arguments_of(member));
    if let Some(reference) = member.get("type") {
        text += &format!(": {}", type_reference(reference));
    }
    if let Some(default) = member["defaultValue"].as_str() {
        text += &format!(" = {default}");
    }
    let deprecation = &member["deprecationReason"];
    if deprecation.is_string() {
        text += &format!(" @deprecated(reason: {deprecation})");
    }
    text
}

fn arguments_of(item: &Value) -> String {
    let arguments: Vec<_> = items_of(&item["args"]).map(member_definition).collect();
    if arguments.is_empty() { String::new() } else { format!("({})", arguments.join(", ")) }
}

/// Writes a type as a field has it, such as `[Boat!]!`.
fn type_reference(reference: &Value) -> String {
    match reference["kind"].as_str() {
        Some("NON_NULL") => format!("{}!", type_reference(&reference["ofType"])),
        Some("LIST") => format!("[{}]", type_reference(&reference["ofType"])),
        _ => name_of(reference).to_owned(),
    }
}

/// Writes an item's description, if it has one, and a space. A JSON string is a GraphQL string too.
fn description_of(item: &Value) -> String {
    match item["description"].as_str() {
        None | Some("") => String::new(),
        Some(text) => format!("{} ", Value::from(text)),
    }
}

fn name_of(item: &Value) -> &str {
    item["name"].as_str().unwrap_or_default()
}

/// Returns the items of a list, and none for any other value.
fn items_of(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().map(Vec::as_slice).unwrap_or_default().iter()
}
