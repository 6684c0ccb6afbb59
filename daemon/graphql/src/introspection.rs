//! Turns the answer to an introspection query into the schema's own language.

use serde_json::Value;

/// It asks only for what every server knows, also an old one.
pub const INTROSPECTION: &str = "query IntrospectionQuery { __schema { \
    queryType { name } mutationType { name } subscriptionType { name } \
    directives { name locations args { ...Input } } \
    types { kind name description interfaces { name } possibleTypes { name } inputFields { ...Input } \
    enumValues(includeDeprecated: true) { name description deprecationReason } \
    fields(includeDeprecated: true) { name description deprecationReason args { ...Input } type { ...Ref } } } } } \
    fragment Input on __InputValue { name description defaultValue type { ...Ref } } \
    fragment Ref on __Type { kind name ofType { kind name ofType { kind name ofType { kind name ofType { \
    kind name ofType { kind name ofType { kind name ofType { kind name } } } } } } } }";

const BUILT_IN: [&str; 9] = ["String", "Int", "Float", "Boolean", "ID", "skip", "include", "deprecated", "specifiedBy"];

/// Takes the whole answer or its `data`. `None` if it has no schema.
pub(crate) fn to_sdl(answer: &Value) -> Option<String> {
    let schema = answer.get("data").unwrap_or(answer).get("__schema").filter(|schema| schema["types"].is_array())?;
    let root = |kind| Some(format!("{kind}: {}", schema[format!("{kind}Type")]["name"].as_str()?));
    let roots: Vec<_> = ["query", "mutation", "subscription"].into_iter().filter_map(root).collect();
    let own = |key| list(&schema[key]).filter(|it| !name(it).starts_with("__") && !BUILT_IN.contains(&name(it)));
    let directives = own("directives").map(|directive| {
        let places: Vec<_> = list(&directive["locations"]).filter_map(Value::as_str).collect();
        format!("directive @{}{} on {}", name(directive), arguments(directive), places.join(" | "))
    });
    let all = [format!("schema {{ {} }}", roots.join(" "))].into_iter().chain(directives);
    Some(all.chain(own("types").map(definition)).collect::<Vec<_>>().join("\n"))
}

fn definition(of: &Value) -> String {
    let names = |key, between| list(&of[key]).map(name).collect::<Vec<_>>().join(between);
    let block = |key| format!("{{ {} }}", list(&of[key]).map(member).collect::<Vec<_>>().join(" "));
    let with_fields = || match names("interfaces", " & ") {
        none if none.is_empty() => block("fields"),
        interfaces => format!("implements {interfaces} {}", block("fields")),
    };
    let (keyword, rest) = match of["kind"].as_str().unwrap_or_default() {
        "OBJECT" => ("type", with_fields()),
        "INTERFACE" => ("interface", with_fields()),
        "UNION" => ("union", format!("= {}", names("possibleTypes", " | "))),
        "ENUM" => ("enum", block("enumValues")),
        "INPUT_OBJECT" => ("input", block("inputFields")),
        _ => ("scalar", String::new()),
    };
    format!("{}{keyword} {} {rest}", description(of), name(of))
}

/// A field, an argument or an enum's value.
fn member(of: &Value) -> String {
    let mut text = format!("{}{}{}", description(of), name(of), arguments(of));
    text.extend(of.get("type").map(|kind| format!(": {}", type_name(kind))));
    text.extend(of["defaultValue"].as_str().map(|value| format!(" = {value}")));
    text.extend(
        of["deprecationReason"].is_string().then(|| format!(" @deprecated(reason: {})", of["deprecationReason"])),
    );
    text
}

fn arguments(of: &Value) -> String {
    let all: Vec<_> = list(&of["args"]).map(member).collect();
    if all.is_empty() { String::new() } else { format!("({})", all.join(", ")) }
}

fn type_name(of: &Value) -> String {
    match of["kind"].as_str() {
        Some("NON_NULL") => format!("{}!", type_name(&of["ofType"])),
        Some("LIST") => format!("[{}]", type_name(&of["ofType"])),
        _ => name(of).to_owned(),
    }
}

/// A JSON string is a GraphQL string too.
fn description(of: &Value) -> String {
    let text = of["description"].as_str().filter(|text| !text.is_empty());
    text.map(|text| format!("{} ", Value::from(text))).unwrap_or_default()
}

fn name(of: &Value) -> &str {
    of["name"].as_str().unwrap_or_default()
}

fn list(of: &Value) -> impl Iterator<Item = &Value> {
    of.as_array().into_iter().flatten()
}
