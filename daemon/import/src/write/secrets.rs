//! Takes the literal credentials out of a plan, and puts secret variables in their places.

use std::collections::HashMap;
use std::sync::LazyLock;

use echolot_proto::import::ImportedSecret;
use echolot_proto::inspect::servers::NewSecret;
use echolot_redact::names::{holds_credential, is_credential_field, is_credential_header, split_scheme};
use echolot_redact::{Redactor, is_short};
use echolot_workspace::Workspace;
use echolot_workspace::model::{self, Auth};
use echolot_workspace::names::{self, is_credential};
use echolot_workspace::template::{Renderer, Syntax, Variables, variable_names};
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

use super::slugs::Slugs;
use crate::Notes;
use crate::plan::{Body, Content, Field, Item, Plan, Variable, walk};

pub(super) struct Secrets {
    prefix: String,
    names: Slugs,
    /// So that one credential in many places is one secret.
    by_value: HashMap<String, String>,
    found: Vec<Found>,
    /// The new ones, which the workspace is to declare.
    declared: Vec<Variable>,
    /// Of the item that is being searched.
    place: String,
    left: Vec<&'static str>,
}

struct Found {
    name: String,
    /// Its index in the plan.
    environment: Option<usize>,
    replaces: String,
    value: String,
}

/// What a template gives, if it has no variable in it.
pub(super) fn literal(template: &str) -> Option<String> {
    let is_fixed = !template.contains("{{$") && variable_names(template).ok()?.is_empty();
    is_fixed.then(|| Renderer::lenient(&Variables::default()).render(template, Syntax::Text).ok())?
}

impl Secrets {
    /// No name in use is taken again, since a request would then get a secret that was not meant for it.
    pub fn new(plan: &Plan, workspace: &Workspace) -> Self {
        let in_use = workspace.secret_keys_in_use();
        let in_use = in_use.iter().map(|key| key.trim_start_matches(model::Variable::SECRET_PREFIX));
        let own = plan.variables.iter().chain(plan.environments.iter().flat_map(|it| &it.variables));
        let names = Slugs::beside(in_use.chain(own.map(|it| it.field.name.as_str())).map(names::slug));
        let prefix = names::slug(&plan.name.chars().take(24).collect::<String>());
        let (by_value, found, declared, place, left) = Default::default();
        Self { prefix, names, by_value, found, declared, place, left }
    }

    /// Returns what stands for `value` from now on. `what` says what it was, in words.
    pub fn replace(&mut self, label: &str, value: String, what: &str) -> String {
        let name = self.by_value.entry(value).or_insert_with_key(|value| {
            let name = self.names.next(&format!("{}-{label}", self.prefix));
            let replaces = if self.place.is_empty() { what.to_owned() } else { format!("{what} of {}", self.place) };
            self.found.push(Found { name: name.clone(), environment: None, replaces, value: value.clone() });
            self.declared.push(Variable { secret: true, ..Variable::new(&name, "") });
            name
        });
        format!("{{{{{name}}}}}")
    }

    pub fn take_out_of(&mut self, plan: &mut Plan) {
        self.in_variables(&mut plan.variables, None, &mut plan.notes);
        for (index, environment) in plan.environments.iter_mut().enumerate() {
            self.in_variables(&mut environment.variables, Some(index), &mut plan.notes);
        }
        walk(&mut plan.items, "", &mut |place, item| {
            place.clone_into(&mut self.place);
            self.in_item(item);
            self.left.drain(..).for_each(|message| plan.notes.add(place, message));
        });
        plan.variables.append(&mut self.declared);
        self.mask_copies(plan);
    }

    /// `environments` has the slug of each of the plan's.
    pub fn into_list(self, environments: &[String]) -> Vec<(ImportedSecret, Option<String>)> {
        let describe = |Found { name, environment, replaces, value }| {
            let environment = environment.and_then(|index| environments.get(index)).cloned();
            let set_with = model::Variable::secret_key(&name, environment.as_deref());
            let secret = NewSecret { name, set_with, replaces, stored: false, not_stored: None };
            (ImportedSecret { secret, environment }, Some(value).filter(|value| !value.is_empty()))
        };
        self.found.into_iter().map(describe).collect()
    }

    fn in_variables(&mut self, variables: &mut [Variable], environment: Option<usize>, notes: &mut Notes) {
        for Variable { field: Field { name, value, enabled }, .. } in variables.iter_mut().filter(|it| it.secret) {
            let value = literal(&std::mem::take(value)).unwrap_or_default();
            if *enabled {
                self.found.push(Found { name: name.clone(), environment, replaces: "its value".into(), value });
            } else if !value.is_empty() {
                notes.add(name, "The values of these secrets were left out, since they are switched off.");
            }
        }
    }

    fn in_item(&mut self, item: &mut Item) {
        let label = match &item.auth {
            Auth::Bearer { .. } => "token",
            Auth::ApiKey { .. } => "api-key",
            Auth::OAuth2(_) => "client-secret",
            _ => "password",
        };
        if let Some(credential) = credential_of(&mut item.auth) {
            self.take(label, credential, "the auth");
        }
        for Variable { field, .. } in
            item.variables.iter_mut().filter(|it| is_credential(&it.field.name, &it.field.value))
        {
            self.take(&field.name, &mut field.value, "a variable");
        }
        let Content::Request(request) = &mut item.content else { return };
        request.url = self.in_url(&request.url);
        for Field { name, value, .. } in &mut request.disabled_params {
            *value = self.in_pairs(&format!("{name}={value}"), false)[name.len() + 1..].to_owned();
        }
        request.headers.iter_mut().for_each(|header| self.in_header(header));
        match &mut request.body {
            Body::Text(Syntax::Form, text) => *text = self.in_pairs(text, true),
            Body::Text(_, text) | Body::Graphql { variables: text, .. } => *text = self.in_json(text),
            Body::Parts(parts) => {
                for Field { name, value, .. } in parts.iter_mut().filter(|it| !it.is_file).map(|it| &mut it.field) {
                    *value = self.in_field(name, literal(value)).unwrap_or_else(|| self.in_json(value));
                }
            }
            Body::None | Body::File(_) => {}
        }
    }

    fn take(&mut self, label: &str, template: &mut String, what: &str) {
        match literal(template) {
            Some(value) if value.is_empty() => {}
            Some(value) => *template = self.replace(label, value, what),
            None if holds_credential(label, template) => {
                self.left.push("A credential is part text and part variable, so the text stayed in the file.");
            }
            None => {}
        }
    }

    fn in_header(&mut self, Field { name, value, .. }: &mut Field) {
        let (scheme, bare) = split_scheme(value);
        let is_one = is_credential_header(name) && holds_credential(name, value);
        if !is_one && !is_credential(name, bare) {
            return;
        }
        let (what, mut bare) = (format!("the header {name}"), bare.to_owned());
        if name.eq_ignore_ascii_case("cookie") && literal(value).is_none() {
            let mut cookies: Vec<_> = value.split(';').map(|cookie| cookie.trim().to_owned()).collect();
            cookies.iter_mut().filter(|it| !it.contains("{{")).for_each(|cookie| self.take(name, cookie, &what));
            *value = cookies.join("; ");
        } else {
            self.take(name, &mut bare, &what);
            *value = format!("{scheme}{bare}");
        }
    }

    /// Works on text, since a URL with variables in it cannot be parsed.
    fn in_url(&mut self, url: &str) -> String {
        let (address, query) = url.split_at(url.find('?').map_or(url.len(), |mark| mark + 1));
        let mut parts: Vec<_> = address.split('/').map(str::to_owned).collect();
        if let Some((user, host)) = parts.get(2).filter(|_| parts[1].is_empty()).and_then(|it| it.rsplit_once('@')) {
            let (user, password) = user.split_at(user.find(':').map_or(0, |colon| colon + 1));
            // A value is not decoded here, as it is not encoded when it is filled in.
            let mut password = password.to_owned();
            self.take("password", &mut password, "the URL's password");
            parts[2] = format!("{user}{password}@{host}");
        }
        parts
            .iter_mut()
            .skip(1)
            .filter(|it| is_credential("", it))
            .for_each(|key| self.take("key", key, "the URL's key"));
        parts.join("/") + &self.in_pairs(query, false)
    }

    /// In a query or a form.
    fn in_pairs(&mut self, text: &str, is_body: bool) -> String {
        let in_pair = |pair: &str| {
            let bare = pair.trim_end_matches(['&', '\n']);
            let Some((name, value)) = bare.split_once('=') else { return pair.to_owned() };
            let decoded =
                |value: String| Some(percent_decode_str(&value.replace('+', " ")).decode_utf8().ok()?.into_owned());
            let variable = match literal(value).and_then(decoded) {
                value if is_body => self.in_field(name, value),
                value => value.filter(|it| is_credential(name, it)).map(|it| self.replace(name, it, "the query")),
            };
            variable.map_or(pair.to_owned(), |variable| format!("{name}={variable}{}", &pair[bare.len()..]))
        };
        text.split_inclusive(['&', '\n']).map(in_pair).collect()
    }

    fn in_json(&mut self, text: &str) -> String {
        static MEMBER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"("([\w.-]+)"\s*:\s*)("(?:[^"\\]|\\.)*")"#).expect("a constant pattern"));
        let in_member = |member: &Captures| {
            let value = || literal(&serde_json::from_str::<String>(&member[3]).ok()?);
            let variable = is_credential_field(&member[2]).then(|| self.in_field(&member[2], value())).flatten();
            variable.map_or(member[0].to_owned(), |variable| format!("{}\"{variable}\"", &member[1]))
        };
        MEMBER.replace_all(text, in_member).into_owned()
    }

    /// In a body, a short value is more often a test's wrong password than a real one.
    fn in_field(&mut self, name: &str, value: Option<String>) -> Option<String> {
        let value = value.filter(|value| is_credential_field(name) && holds_credential(name, value))?;
        if is_short(&value) && !self.by_value.contains_key(&value) {
            self.left.push("A body has a short value under a credential's name, which stayed in the file.");
            return None;
        }
        Some(self.replace(name, value, "the body"))
    }

    /// A credential may be repeated where no rule looks for one, such as in a description or a script.
    fn mask_copies(&self, plan: &mut Plan) {
        let (values, notes) = (self.found.iter().filter(|it| !is_short(&it.value)), &mut plan.notes);
        let redactor = Redactor::of(values.map(|it| it.value.as_str()));
        let repeats = |text: &str| redactor.finds_secret(text.as_bytes());
        walk(&mut plan.items, "", &mut |place, item| {
            if repeats(&item.docs) {
                item.docs = redactor.text(&item.docs);
            }
            let templates =
                if let Content::Request(request) = &item.content { request.templates() } else { Vec::new() };
            if templates.into_iter().chain([&*item.scripts.pre, &item.scripts.test]).any(repeats) {
                notes
                    .add(place, "A secret's value also stands in a script or another text. Look before you commit it.");
            }
        });
    }
}

fn credential_of(auth: &mut Auth) -> Option<&mut String> {
    match auth {
        // A user name without a password is an API key.
        Auth::Basic { username, password } => Some(if password.is_empty() { username } else { password }),
        Auth::Digest { password: credential, .. }
        | Auth::Bearer { token: credential, .. }
        | Auth::ApiKey { value: credential, .. } => Some(credential),
        Auth::OAuth2(settings) => settings.client_secret.as_mut(),
        Auth::Inherit | Auth::None | Auth::Unsupported(_) => None,
    }
}
