//! What a running script can do.

use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result, lock};
use echolot_request::{only_reads, origin, parse_url};
use echolot_script::{AssignedValue, Script, ScriptHost, ScriptRequest, ScriptResponse, VariableLevel};
use echolot_workspace::model;
use serde_json::Value;

use super::request;
use super::stage::ScriptStage;
use crate::protocol::deliver;

pub struct RunningScript<'a, 'b> {
    pub stage: &'a mut ScriptStage<'b>,
    pub script: &'a Script,
}

impl ScriptHost for RunningScript<'_, '_> {
    fn variable(&mut self, level: Option<VariableLevel>, name: &str) -> Option<Value> {
        self.stage.variable(level, name, self.script)
    }

    fn variable_names(&self, level: Option<VariableLevel>) -> Vec<String> {
        self.stage.variable_names(level)
    }

    fn set_variable(&mut self, level: VariableLevel, name: &str, to: Option<AssignedValue>) -> Result<()> {
        self.stage.set_variable(level, name, to, self.script)
    }

    fn replace_in(&mut self, level: Option<VariableLevel>, template: &str) -> Result<String> {
        self.stage.replace_in(level, template, self.script)
    }

    fn body(&mut self) -> Result<String> {
        let (answer, url) = self.stage.answer.clone().ok_or_else(|| Error::usage("There is no response yet"))?;
        self.stage.read_body(&answer, &origin(&url))
    }

    fn cookies(&mut self, url: Option<&str>) -> Result<Vec<Pair>> {
        let ScriptStage { scope, draft, answer, traces, .. } = &mut *self.stage;
        let url = match url {
            Some(url) => Some(cookie_url(url)?),
            None => answer.as_ref().map(|(_, url)| url.clone()).or_else(|| draft.address(scope)),
        };
        let cookies = url.map(|url| lock(&scope.cookies).values_for(scope.slug(), &url)).unwrap_or_default();
        cookies.iter().for_each(|(cookie, issuer)| traces.note_cookie(&cookie.value, issuer));
        Ok(cookies.into_iter().map(|(cookie, _)| cookie).collect())
    }

    fn put_cookie(&mut self, url: &str, name: &str, value: Option<&str>) -> Result<()> {
        let (url, ScriptStage { scope, traces, .. }) = (cookie_url(url)?, &*self.stage);
        let Some(value) = value else {
            lock(&scope.cookies).remove(scope.slug(), &url, name);
            return Ok(());
        };
        // The gate takes a cookie for its origin's own, and would not ask where this secret goes.
        let is_foreign =
            traces.carried_by([value].into_iter(), self.script).iter().any(|it| it.issuer != Some(origin(&url)));
        if is_foreign && !self.stage.pipeline.actor.is_person() {
            return Err(Error::new(
                Code::Refused,
                "In an agent's send, a script that has read a secret cannot set a cookie",
            )
            .hint("Add a Cookie header to the request instead"));
        }
        if [name, value].iter().any(|text| text.contains(';')) {
            return Err(Error::usage("A cookie's name and value cannot hold a semicolon"));
        }
        lock(&scope.cookies).keep(scope.slug(), &url, &format!("{name}={value}; Path=/"));
        Ok(())
    }

    fn computed(&mut self, inputs: &[&str], output: &str) -> Result<()> {
        self.stage.traces.note_computed(inputs, output)
    }

    async fn send(&mut self, wanted: ScriptRequest) -> Result<ScriptResponse> {
        if let Some(denial) = &self.stage.denial {
            return Err(denial.clone());
        }
        let sent = send_for_script(self.stage, wanted, self.script).await;
        if let Some(error) =
            sent.as_ref().err().filter(|it| matches!(it.code, Code::Refused | Code::Denied | Code::Limit))
        {
            self.stage.report.warnings.push(format!("A request of {} failed. {error}", self.script.file));
            self.stage.denial = (error.code == Code::Denied).then(|| error.clone());
        }
        sent
    }
}

/// Postman takes a bare host too.
fn cookie_url(text: &str) -> Result<url::Url> {
    if text.contains("://") { parse_url(text) } else { parse_url(&format!("http://{text}")) }
}

async fn send_for_script(
    stage: &mut ScriptStage<'_>,
    wanted: ScriptRequest,
    script: &Script,
) -> Result<ScriptResponse> {
    let mut draft = request::draft_of(wanted, stage.draft, &script.file)?;
    stage.account_for(&mut draft, &model::Request::default(), script);
    stage.pipeline.script_state.may_have_changed_data |= !only_reads(stage.scope, &draft);
    let response = deliver(stage.pipeline, stage.scope, &draft).await?;
    let shown = match &response.stopped {
        Some(error) => Err(error.clone()),
        None => stage
            .read_body(&response.raw, &response.last.origin())
            .map(|body| ScriptResponse { body: Some(body), ..stage.show(&response) }),
    };
    stage.unrecorded.push((response, draft));
    shown
}
