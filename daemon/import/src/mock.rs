//! Turns a mock's routes into requests to it.

use echolot_openapi::PathPattern;
use echolot_proto::text::literal_template;
use echolot_workspace::model::{Auth, Mock, Route};
use echolot_workspace::names;

use crate::plan::{ImportPlan, ItemContent, PlannedHttpRequest, PlannedItem, PlannedVariable, is_plain_variable_name};

/// A plan with one folder, whose requests go to `url` unless a variable says otherwise.
pub fn plan_of_mock(mock: &Mock, url: &str) -> ImportPlan {
    let url_variable = format!("{}-url", names::slug(&mock.slug));
    let requests = mock.routes.iter().map(|route| request_to(route, &url_variable)).collect();
    let folder = PlannedItem { auth: Auth::None, ..PlannedItem::new(&mock.name, ItemContent::Folder(requests)) };
    ImportPlan {
        kind: "mock",
        name: mock.name.clone(),
        items: vec![folder],
        variables: vec![PlannedVariable::new(url_variable, url)],
        ..ImportPlan::default()
    }
}

fn request_to(route: &Route, url_variable: &str) -> PlannedItem {
    let mut url = format!("{{{{{url_variable}}}}}");
    let mut variables = Vec::new();
    for (literal, name) in PathPattern::new(&route.path).pieces() {
        url += &literal_template(literal);
        if let Some(name) = name {
            let name = if is_plain_variable_name(name) {
                name.to_owned()
            } else {
                format!("parameter{}", variables.len() + 1)
            };
            url += &format!("{{{{$path({name})}}}}");
            variables.push(PlannedVariable::with_example(name, "1"));
        }
    }
    let method = if route.method == Route::ANY { "GET" } else { &route.method };
    let request = PlannedHttpRequest { method: method.to_owned(), url, ..PlannedHttpRequest::default() };
    let name = route.summary.clone().unwrap_or(route.key());
    PlannedItem { variables, ..PlannedItem::new(name, ItemContent::Request(Box::new(request))) }
}
