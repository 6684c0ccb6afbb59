//! Defines every kind of block: how its settings are read, and which ports it has.

use std::time::Duration;

use echolot_proto::flow::Input;
use echolot_redact::names::is_credential_name;

use super::settings::SettingsReader;
use crate::export::ExportFormat;
use crate::path::ValuePath;
use crate::template::ValueTemplate;
use crate::{BlockCallee, VariableLifetime};

const MAX_CONCURRENCY: usize = 16;

/// The words that a block's `kind` can be.
#[rustfmt::skip]
pub(super) const KINDS: &[&str] = &[
    "start", "output", "request", "poll", "tool", "flow", "ask", "show-and-wait", "approve", "if", "switch", "evaluate",
    "repeat", "for-each", "collect", "value", "template", "select", "set-variable", "get-variable", "assert", "delay",
    "log", "display", "notify", "write-file",
];

/// What a block does, with its settings parsed.
pub(crate) enum BlockAction {
    Start,
    /// Gives the flow its result. With `names`, that is an object of those named values.
    Output {
        names: Option<Vec<String>>,
    },
    Request(RequestSettings),
    Poll {
        sending: RequestSettings,
        until: String,
        interval: Duration,
        deadline: Duration,
    },
    Tool {
        capability: String,
        arguments: Option<ValueTemplate>,
    },
    /// Calls another flow. A `tool` block that names a flow is one of these too, with the ports of a tool.
    Flow {
        flow: String,
        arguments: Option<ValueTemplate>,
        is_tool: bool,
    },
    Ask {
        message: ValueTemplate,
        fields: Vec<Input>,
    },
    ShowAndWait {
        message: ValueTemplate,
        code: Option<ValueTemplate>,
        link: Option<ValueTemplate>,
    },
    Approve {
        message: ValueTemplate,
    },
    /// An `if` or a `switch`, which leaves by the first case that holds.
    Choose {
        cases: Vec<NamedCondition>,
        otherwise: &'static str,
    },
    Evaluate {
        code: String,
    },
    Loop {
        over: LoopRounds,
        concurrency: usize,
    },
    Collect,
    Value(ValueTemplate),
    Text(ValueTemplate),
    Select(Vec<SelectedField>),
    SetVariables(Vec<FlowAssignment>),
    GetVariable(String),
    Assert(Vec<NamedCondition>),
    Delay(ValueTemplate),
    Log(ValueTemplate),
    Display,
    Notify {
        title: ValueTemplate,
        message: ValueTemplate,
    },
    WriteFile {
        path: ValueTemplate,
        format: Option<ExportFormat>,
    },
}

/// The settings that `request` and `poll` blocks share.
pub(crate) struct RequestSettings {
    pub request: String,
    pub variables: Option<ValueTemplate>,
}

/// What decides how many rounds a loop has.
pub(crate) enum LoopRounds {
    /// A `for-each` has a round for each item of its incoming list.
    Items,
    /// A `repeat` has up to `count` rounds. `before` must hold ahead of each round, and `until` is tried after it.
    Count { count: Option<ValueTemplate>, before: Option<String>, until: Option<String> },
}

/// A case of an `if` or a `switch`, whose name is a port, or a check of an `assert`.
pub(crate) struct NamedCondition {
    pub name: String,
    pub code: String,
}

/// A field of a `select` block.
pub(crate) struct SelectedField {
    pub name: String,
    pub path: ValuePath,
}

/// One variable that a `set-variable` block sets, with the path to its value in what comes in.
pub(crate) struct FlowAssignment {
    pub name: String,
    pub path: ValuePath,
    pub lifetime: VariableLifetime,
    pub is_secret: bool,
}

impl BlockAction {
    /// Reads the settings of a block of this kind. Returns `None` for an unknown kind.
    pub(super) fn read(kind: &str, settings: &mut SettingsReader) -> Option<Self> {
        Some(match kind {
            "start" => Self::Start,
            "output" => Self::Output { names: settings.names("names") },
            "request" => Self::Request(RequestSettings::read(settings)),
            "poll" => Self::Poll {
                sending: RequestSettings::read(settings),
                until: settings.required("until", SettingsReader::code),
                interval: settings.seconds("interval").unwrap_or(Duration::from_secs(1)),
                deadline: settings.seconds("deadline").unwrap_or(Duration::from_secs(60)),
            },
            "tool" => Self::read_tool(settings),
            "flow" => {
                Self::Flow { flow: settings.required("flow", SettingsReader::text), arguments: None, is_tool: false }
            }
            "ask" => Self::Ask { message: settings.message(), fields: settings.list("fields", |entry| entry.field()) },
            "show-and-wait" => Self::ShowAndWait {
                message: settings.message(),
                code: settings.template("code"),
                link: settings.template("link"),
            },
            "approve" => Self::Approve { message: settings.message() },
            "if" => {
                let case =
                    NamedCondition { name: "true".into(), code: settings.required("condition", SettingsReader::code) };
                Self::Choose { cases: vec![case], otherwise: "false" }
            }
            "switch" => Self::Choose { cases: settings.list("cases", NamedCondition::read_case), otherwise: "default" },
            "evaluate" => Self::Evaluate { code: settings.required("code", SettingsReader::code) },
            "repeat" | "for-each" => Self::read_loop(kind, settings),
            "collect" => Self::Collect,
            "value" => Self::Value(settings.required("value", SettingsReader::json)),
            "template" => Self::Text(settings.required("text", SettingsReader::template)),
            "select" => Self::Select(settings.list("fields", SelectedField::read)),
            "set-variable" => Self::SetVariables(settings.list("variables", FlowAssignment::read)),
            "get-variable" => Self::GetVariable(settings.required("name", SettingsReader::text)),
            "assert" => Self::Assert(settings.list("checks", NamedCondition::read_check)),
            "delay" => Self::Delay(settings.required("milliseconds", SettingsReader::count)),
            "log" => Self::Log(settings.template("message").unwrap_or_else(|| ValueTemplate::of(&"{{$}}".into()))),
            "display" => Self::Display,
            "notify" => {
                Self::Notify { title: settings.template("title").unwrap_or_default(), message: settings.message() }
            }
            "write-file" => Self::WriteFile {
                path: settings.required("path", SettingsReader::template),
                format: settings.choice("format", ExportFormat::NAMES),
            },
            _ => return None,
        })
    }

    fn read_tool(settings: &mut SettingsReader) -> Self {
        let id: String = settings.required("tool", SettingsReader::text);
        let arguments = settings.object("arguments");
        // An id may have a scope, as in `@scope/name`, which is ignored.
        let unscoped = id.strip_prefix('@').and_then(|scoped| scoped.split_once('/')).map(|(_, name)| name);
        let id = unscoped.unwrap_or(&id);
        match id.strip_prefix("flow.") {
            Some(flow) => Self::Flow { flow: flow.to_owned(), arguments, is_tool: true },
            None => Self::Tool { capability: id.to_owned(), arguments },
        }
    }

    fn read_loop(kind: &str, settings: &mut SettingsReader) -> Self {
        let concurrency = settings.whole_number("concurrency", 1..=MAX_CONCURRENCY).unwrap_or(1);
        if kind == "for-each" {
            return Self::Loop { over: LoopRounds::Items, concurrency };
        }
        let before = settings.code("while");
        let until = settings.code("until");
        if before.is_none() && until.is_none() {
            let count = Some(settings.required("count", SettingsReader::count));
            return Self::Loop { over: LoopRounds::Count { count, before, until }, concurrency };
        }
        Self::Loop { over: LoopRounds::Count { count: settings.count("count"), before, until }, concurrency: 1 }
    }

    /// Returns the ports that take values. Settings and code see the value of the first.
    pub fn inputs(&self) -> &'static [&'static str] {
        match self {
            Self::Start => &[],
            Self::Request(_) | Self::Poll { .. } => &["send"],
            Self::Flow { is_tool: false, .. } => &["input"],
            Self::ShowAndWait { .. } => &["run", "until"],
            Self::Loop { over: LoopRounds::Items, .. } => &["list"],
            Self::Collect => &["item"],
            Self::Text(_) => &["values"],
            Self::Tool { .. } | Self::Flow { .. } | Self::Ask { .. } | Self::Approve { .. } => &["run"],
            Self::Loop { .. } | Self::Value(_) | Self::GetVariable(_) => &["run"],
            _ => &["value"],
        }
    }

    /// Returns the ports that give values. The block leaves by the first when all is well.
    pub(super) fn outputs(&self, flow_inputs: &[Input]) -> Vec<String> {
        let names_of = |fields: &[Input]| fields.iter().map(|field| field.name.clone()).collect();
        let (fixed, named): (&[&str], Vec<String>) = match self {
            Self::Start => (&["run"], names_of(flow_inputs)),
            Self::Ask { fields, .. } => (&["answers", "cancelled"], names_of(fields)),
            Self::Select(fields) => (&["all"], fields.iter().map(|field| field.name.clone()).collect()),
            Self::Choose { cases, otherwise } => {
                let mut ports: Vec<_> = cases.iter().map(|case| case.name.clone()).collect();
                ports.push((*otherwise).to_owned());
                return ports;
            }
            Self::Output { .. } => (&[], vec![]),
            Self::Request(_) => (&["success", "fail"], vec![]),
            Self::Poll { .. } => (&["success", "timeout", "fail"], vec![]),
            Self::Flow { is_tool: false, .. } => (&["output", "fail"], vec![]),
            Self::Tool { .. } | Self::Flow { .. } | Self::Evaluate { .. } => (&["result", "fail"], vec![]),
            Self::ShowAndWait { .. } => (&["done"], vec![]),
            Self::Approve { .. } => (&["approved", "declined"], vec![]),
            Self::Loop { over: LoopRounds::Items, .. } => (&["done", "item", "index"], vec![]),
            Self::Loop { .. } => (&["done", "index"], vec![]),
            Self::Collect => (&["list"], vec![]),
            Self::Text(_) => (&["text"], vec![]),
            Self::Assert(_) => (&["passed", "failed"], vec![]),
            Self::WriteFile { .. } => (&["path", "fail"], vec![]),
            _ => (&["value"], vec![]),
        };
        fixed.iter().map(|port| (*port).to_owned()).chain(named).collect()
    }

    /// Returns what the block sends or calls, or `None` for a block that sends and calls nothing itself.
    pub fn callee(&self) -> Option<BlockCallee<'_>> {
        match self {
            Self::Request(sending) | Self::Poll { sending, .. } => Some(BlockCallee::Request(&sending.request)),
            Self::Tool { capability, .. } => Some(BlockCallee::Capability(capability)),
            _ => None,
        }
    }

    /// Whether the value that comes in leaves the block as it is.
    pub fn passes_on(&self) -> bool {
        matches!(self, Self::Choose { .. } | Self::Assert(_) | Self::SetVariables(_) | Self::Approve { .. })
            || matches!(self, Self::Delay(_) | Self::Log(_) | Self::Display | Self::Notify { .. })
    }
}

impl RequestSettings {
    fn read(settings: &mut SettingsReader) -> Self {
        Self { request: settings.required("request", SettingsReader::text), variables: settings.object("variables") }
    }
}

impl NamedCondition {
    fn read_case(settings: &mut SettingsReader) -> Self {
        Self { name: settings.name("name"), code: settings.required("condition", SettingsReader::code) }
    }

    /// Reads a check, which is called by its code unless it has a name.
    fn read_check(settings: &mut SettingsReader) -> Self {
        let code: String = settings.required("condition", SettingsReader::code);
        let name = settings.text("name").unwrap_or_else(|| code.clone());
        Self { name, code }
    }
}

impl SelectedField {
    fn read(settings: &mut SettingsReader) -> Self {
        Self { name: settings.name("name"), path: settings.path_or_name() }
    }
}

impl FlowAssignment {
    fn read(settings: &mut SettingsReader) -> Self {
        let scopes = [
            ("run", VariableLifetime::Run),
            ("flow", VariableLifetime::Run),
            ("environment", VariableLifetime::Environment),
            ("workspace", VariableLifetime::Workspace),
        ];
        let name = settings.name("name");
        let lifetime = settings.choice("scope", &scopes).unwrap_or(VariableLifetime::Run);
        let path = settings.path("path").unwrap_or(ValuePath::Plain(Vec::new()));
        let is_secret = settings.flag("secret").unwrap_or(false) || is_credential_name(&name);
        Self { name, path, lifetime, is_secret }
    }
}
