//! Every kind of block: its settings and its ports.

use std::time::Duration;

use echolot_proto::flow::Input;
use echolot_redact::names::looks_like_credential;
use serde_json::Value;

use super::settings::Settings;
use crate::export::Format;
use crate::path::Path;
use crate::template::Template;
use crate::{Callee, Keep};

const MAX_CONCURRENCY: usize = 16;

#[rustfmt::skip]
pub(super) const KINDS: &[&str] = &[
    "start", "output", "request", "poll", "tool", "flow", "ask", "show-and-wait", "approve", "if", "switch", "evaluate",
    "repeat", "for-each", "collect", "value", "template", "select", "set-variable", "get-variable", "assert", "delay",
    "log", "display", "notify", "write-file",
];

pub(crate) enum Action {
    Start,
    /// With `names`, its value is an object of those named values.
    Output {
        names: Option<Vec<String>>,
    },
    Request(Sending),
    Poll {
        sending: Sending,
        until: String,
        interval: Duration,
        deadline: Duration,
    },
    Tool {
        capability: String,
        arguments: Option<Template>,
    },
    /// A `tool` block that names a flow is one too, with that block's ports.
    Flow {
        flow: String,
        arguments: Option<Template>,
        is_tool: bool,
    },
    Ask {
        message: Template,
        fields: Vec<Input>,
    },
    ShowAndWait {
        message: Template,
        code: Option<Template>,
        link: Option<Template>,
    },
    Approve {
        message: Template,
    },
    /// Leaves by the first case that holds.
    Choose {
        cases: Vec<(String, String)>,
        otherwise: &'static str,
    },
    Evaluate {
        code: String,
    },
    Loop {
        over: Rounds,
        concurrency: usize,
    },
    Collect,
    Value(Template),
    Text(Template),
    Select(Vec<(String, Path)>),
    SetVariables(Vec<Assignment>),
    GetVariable(String),
    Assert(Vec<(String, String)>),
    Delay(Template),
    Log(Template),
    Display,
    Notify {
        title: Template,
        message: Template,
    },
    WriteFile {
        path: Template,
        format: Option<Format>,
    },
}

pub(crate) struct Sending {
    pub request: String,
    pub variables: Option<Template>,
}

pub(crate) enum Rounds {
    Items,
    /// `before` must hold ahead of each round, and `until` is tried after it.
    Count {
        count: Option<Template>,
        before: Option<String>,
        until: Option<String>,
    },
}

pub(crate) struct Assignment {
    pub name: String,
    pub path: Path,
    pub keep: Keep,
    pub secret: bool,
}

impl Action {
    /// `None` for a kind that there is not.
    pub(super) fn read(kind: &str, settings: &mut Settings) -> Option<Self> {
        let named_condition = |it: &mut Settings| (it.name("name"), it.required("condition", Settings::code));
        Some(match kind {
            "start" => Self::Start,
            "output" => Self::Output { names: settings.names("names") },
            "request" => Self::Request(Sending::read(settings)),
            "poll" => Self::Poll {
                sending: Sending::read(settings),
                until: settings.required("until", Settings::code),
                interval: settings.seconds("interval").unwrap_or(Duration::from_secs(1)),
                deadline: settings.seconds("deadline").unwrap_or(Duration::from_secs(60)),
            },
            "tool" => Self::read_tool(settings),
            "flow" => Self::Flow { flow: settings.required("flow", Settings::text), arguments: None, is_tool: false },
            "ask" => Self::Ask { message: settings.message(), fields: settings.list("fields", |it| it.field()) },
            "show-and-wait" => Self::ShowAndWait {
                message: settings.message(),
                code: settings.template("code"),
                link: settings.template("link"),
            },
            "approve" => Self::Approve { message: settings.message() },
            "if" => {
                let cases = vec![("true".into(), settings.required("condition", Settings::code))];
                Self::Choose { cases, otherwise: "false" }
            }
            "switch" => Self::Choose { cases: settings.list("cases", named_condition), otherwise: "default" },
            "evaluate" => Self::Evaluate { code: settings.required("code", Settings::code) },
            "repeat" | "for-each" => Self::read_loop(kind, settings),
            "collect" => Self::Collect,
            "value" => Self::Value(settings.required("value", Settings::json)),
            "template" => Self::Text(settings.required("text", Settings::template)),
            "select" => Self::Select(settings.list("fields", |it| (it.name("name"), it.path_or_name()))),
            "set-variable" => Self::SetVariables(settings.list("variables", Assignment::read)),
            "get-variable" => Self::GetVariable(settings.required("name", Settings::text)),
            "assert" => Self::Assert(settings.list("checks", |check| {
                let condition: String = check.required("condition", Settings::code);
                (check.text("name").unwrap_or_else(|| condition.clone()), condition)
            })),
            "delay" => Self::Delay(settings.required("milliseconds", Settings::count)),
            "log" => Self::Log(settings.template("message").unwrap_or_else(|| Template::of(&"{{$}}".into()))),
            "display" => Self::Display,
            "notify" => {
                Self::Notify { title: settings.template("title").unwrap_or_default(), message: settings.message() }
            }
            "write-file" => Self::WriteFile {
                path: settings.required("path", Settings::template),
                format: settings.choice("format", Format::WORDS),
            },
            _ => return None,
        })
    }

    fn read_tool(settings: &mut Settings) -> Self {
        let (id, arguments): (String, _) = (settings.required("tool", Settings::text), settings.object("arguments"));
        let id = id.strip_prefix('@').and_then(|scoped| scoped.split_once('/')).map_or(&*id, |(_, id)| id);
        match id.strip_prefix("flow.") {
            Some(flow) => Self::Flow { flow: flow.to_owned(), arguments, is_tool: true },
            None => Self::Tool { capability: id.to_owned(), arguments },
        }
    }

    fn read_loop(kind: &str, settings: &mut Settings) -> Self {
        let concurrency = settings.whole_number("concurrency", 1..=MAX_CONCURRENCY).unwrap_or(1);
        if kind == "for-each" {
            return Self::Loop { over: Rounds::Items, concurrency };
        }
        let (before, until) = (settings.code("while"), settings.code("until"));
        if before.is_none() && until.is_none() {
            let count = Some(settings.required("count", Settings::count));
            return Self::Loop { over: Rounds::Count { count, before, until }, concurrency };
        }
        Self::Loop { over: Rounds::Count { count: settings.count("count"), before, until }, concurrency: 1 }
    }

    /// The ports that take values. The first is the one that settings and code see.
    pub fn inputs(&self) -> &'static [&'static str] {
        match self {
            Self::Start => &[],
            Self::Request(_) | Self::Poll { .. } => &["send"],
            Self::Flow { is_tool: false, .. } => &["input"],
            Self::ShowAndWait { .. } => &["run", "until"],
            Self::Loop { over: Rounds::Items, .. } => &["list"],
            Self::Collect => &["item"],
            Self::Text(_) => &["values"],
            Self::Tool { .. } | Self::Flow { .. } | Self::Ask { .. } | Self::Approve { .. } => &["run"],
            Self::Loop { .. } | Self::Value(_) | Self::GetVariable(_) => &["run"],
            _ => &["value"],
        }
    }

    /// The first is the one that it leaves by when all is well.
    pub(super) fn outputs(&self, flows_inputs: &[Input]) -> Vec<String> {
        let of_fields = |fields: &[Input]| fields.iter().map(|field| field.name.clone()).collect();
        let (fixed, named): (&[&str], Vec<String>) = match self {
            Self::Start => (&["run"], of_fields(flows_inputs)),
            Self::Ask { fields, .. } => (&["answers", "cancelled"], of_fields(fields)),
            Self::Select(fields) => (&["all"], fields.iter().map(|(name, _)| name.clone()).collect()),
            Self::Choose { cases, otherwise } => {
                return cases.iter().map(|(name, _)| name.clone()).chain([(*otherwise).to_owned()]).collect();
            }
            Self::Output { .. } => (&[], vec![]),
            Self::Request(_) => (&["success", "fail"], vec![]),
            Self::Poll { .. } => (&["success", "timeout", "fail"], vec![]),
            Self::Flow { is_tool: false, .. } => (&["output", "fail"], vec![]),
            Self::Tool { .. } | Self::Flow { .. } | Self::Evaluate { .. } => (&["result", "fail"], vec![]),
            Self::ShowAndWait { .. } => (&["done"], vec![]),
            Self::Approve { .. } => (&["approved", "declined"], vec![]),
            Self::Loop { over: Rounds::Items, .. } => (&["done", "item", "index"], vec![]),
            Self::Loop { .. } => (&["done", "index"], vec![]),
            Self::Collect => (&["list"], vec![]),
            Self::Text(_) => (&["text"], vec![]),
            Self::Assert(_) => (&["passed", "failed"], vec![]),
            Self::WriteFile { .. } => (&["path", "fail"], vec![]),
            _ => (&["value"], vec![]),
        };
        fixed.iter().map(|port| (*port).to_owned()).chain(named).collect()
    }

    /// `None` for a block that sends and calls nothing itself.
    pub fn callee(&self) -> Option<Callee<'_>> {
        match self {
            Self::Request(sending) | Self::Poll { sending, .. } => Some(Callee::Request(&sending.request)),
            Self::Tool { capability, .. } => Some(Callee::Capability(capability)),
            _ => None,
        }
    }

    /// What comes in leaves as it is.
    pub fn passes_on(&self) -> bool {
        matches!(self, Self::Choose { .. } | Self::Assert(_) | Self::SetVariables(_) | Self::Approve { .. })
            || matches!(self, Self::Delay(_) | Self::Log(_) | Self::Display | Self::Notify { .. })
    }
}

impl Sending {
    fn read(settings: &mut Settings) -> Self {
        Self { request: settings.required("request", Settings::text), variables: settings.object("variables") }
    }
}

impl Assignment {
    fn read(settings: &mut Settings) -> Self {
        let (name, keeps) =
            (settings.name("name"), [("environment", Keep::Environment), ("workspace", Keep::Workspace)]);
        let keep = settings.choice("scope", &[&[("run", Keep::Run), ("flow", Keep::Run)], &keeps[..]].concat());
        Self {
            path: settings.path("path").unwrap_or(Path::Plain(Vec::new())),
            keep: keep.unwrap_or(Keep::Run),
            secret: settings.flag("secret").unwrap_or(false) || looks_like_credential(&name),
            name,
        }
    }
}

impl Default for Template {
    fn default() -> Self {
        Self::Fixed(Value::Null)
    }
}
