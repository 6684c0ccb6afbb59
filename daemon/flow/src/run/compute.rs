//! What each kind of block does. Those that loop or reach outside the run have files of their own.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use echolot_proto::flow::FlowEvent;
use echolot_proto::{Code, Error, Result};
use serde_json::{Map, Value};

use super::lock;
use super::record::Done;
use super::values::Step;
use crate::graph::{Action, Assignment};
use crate::path::{Path, dead_end};

impl Step<'_> {
    pub async fn act(&self) -> Result<Done> {
        let passed_on = || Done::at("value", self.value.clone());
        Ok(match self.node().action() {
            Action::Start => Done::spread("run", self.value.clone()),
            Action::Output { names } => self.output(names.as_deref()),
            Action::Request(sending) => self.request(sending).await?,
            Action::Poll { sending, until, interval, deadline } => {
                self.poll(sending, until, *interval, *deadline).await?
            }
            Action::Tool { capability, arguments } => self.tool(capability, arguments.as_ref()).await?,
            Action::Flow { flow, arguments, .. } => self.nested_flow(flow, arguments.as_ref()).await?,
            Action::Ask { message, fields } => self.ask(message, fields).await?,
            Action::ShowAndWait { message, code, link } => {
                self.show_and_wait(message, code.as_ref(), link.as_ref()).await?
            }
            Action::Approve { message } => self.approve(message).await?,
            Action::Choose { cases, otherwise } => self.choose(cases, otherwise).await?,
            Action::Evaluate { code } => Done::at("result", self.evaluate(code).await?),
            Action::Loop { over, concurrency } => self.run_loop(over, *concurrency).await?,
            Action::Collect => Done::at("list", self.value.clone()),
            Action::Value(value) => Done::at("value", self.fill(value)?),
            Action::Text(text) => Done::at("text", Value::from(self.text(text)?)),
            Action::Select(fields) => {
                let field = |(name, path): &(String, Path)| {
                    (name.clone(), path.find(&self.value).unwrap_or_default().into_owned())
                };
                Done::spread("all", Arc::new(fields.iter().map(field).collect()))
            }
            Action::SetVariables(all) => all.iter().try_for_each(|it| self.set_variable(it)).map(|()| passed_on())?,
            Action::GetVariable(name) => Done::at("value", self.variable(name)?.ok_or_else(|| undefined(name))?),
            Action::Assert(checks) => self.assert(checks).await?,
            Action::Delay(time) => {
                let time = Duration::from_millis(self.count(time, "milliseconds")?);
                self.run.sleep(self.frame.instance, time).await.map(|()| passed_on())?
            }
            Action::Log(message) => passed_on().noting(self.text(message)?),
            Action::Display => {
                let mut value = Value::clone(&self.value);
                self.run.effects.redact(&mut value);
                self.show(value.clone());
                self.run.effects.report(FlowEvent::Display { block: self.key(), value });
                passed_on()
            }
            Action::Notify { title, message } => passed_on().noting(self.notify(title, message).await?),
            Action::WriteFile { path, format } => self.write_file(path, *format).await?,
        })
    }

    /// Of a block in a loop, the last round counts.
    pub fn show(&self, value: Value) {
        self.run.tally().shown.insert(self.frame.instance.flow.block(self.index).id.clone(), value);
    }

    fn output(&self, names: Option<&[String]>) -> Done {
        let named = |name: &String| {
            let input = || self.frame.instance.inputs.get(name).cloned();
            Some((name.clone(), self.last_named(name).map(Arc::unwrap_or_clone).or_else(input)?))
        };
        let of_names = |names: &[String]| Arc::new(names.iter().filter_map(named).collect::<Map<_, _>>().into());
        let value = names.map_or_else(|| self.value.clone(), of_names);
        lock(&self.frame.instance.ends).push((self.index, value.clone()));
        Done::at("value", value)
    }

    async fn choose(&self, cases: &[(String, String)], otherwise: &str) -> Result<Done> {
        let mut port = otherwise;
        for (name, condition) in cases {
            if self.holds(condition, &self.value).await? {
                port = name;
                break;
            }
        }
        Ok(Done::at(port, self.value.clone()).noting(port))
    }

    /// A condition that throws has not held.
    async fn assert(&self, checks: &[(String, String)]) -> Result<Done> {
        let mut failed = Vec::new();
        for (name, condition) in checks {
            match self.holds(condition, &self.value).await {
                Ok(true) => {}
                Ok(false) => failed.push(format!("`{name}`")),
                Err(error) if error.code == Code::Unresolved => failed.push(format!("`{name}` ({})", error.message)),
                Err(error) => return Err(error),
            }
        }
        if failed.is_empty() {
            return Ok(Done::at("passed", self.value.clone()));
        }
        let error = Error::new(Code::Unfit, format!("Assertion failed: {}.", failed.join(", ")));
        Ok(Done::at("failed", self.value.clone())
            .failing(error.hint("The run's journal has the value that was checked.")))
    }

    fn set_variable(&self, Assignment { name, path, keep, secret }: &Assignment) -> Result<()> {
        let value: Cow<Value> = path.find(&self.value).ok_or_else(|| {
            let hint = if let Path::Plain(steps) = path { dead_end(&self.value, steps) } else { String::new() };
            Error::new(Code::Unresolved, format!("There is no value for the variable `{name}`.")).hint(hint)
        })?;
        let seen = self.run.effects.set_variable(name, &value, *keep, *secret, &self.state)?;
        self.run.tally().has_new_secrets |= seen != *value;
        Ok(())
    }
}

impl Done {
    /// An object at `port`, and each of its members at a port of its own.
    pub fn spread(port: &str, object: Arc<Value>) -> Self {
        let mut done = Self::at(port, object.clone());
        done.ports
            .extend(object.as_object().into_iter().flatten().map(|(name, it)| (name.clone(), Arc::new(it.clone()))));
        done
    }
}

fn undefined(name: &str) -> Error {
    Error::new(Code::Unresolved, format!("The variable `{name}` is not defined."))
        .hint("Set it with a `set-variable` block, or define it in the workspace or the environment.")
}
