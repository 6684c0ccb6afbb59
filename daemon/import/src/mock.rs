//! A mock's routes as requests to it.

use echolot_openapi::PathPattern;
use echolot_proto::text::literal_template;
use echolot_workspace::model::{Auth, Mock, Route};
use echolot_workspace::names;

use crate::plan::{Content, Item, Plan, Request, Variable};

impl Plan {
    /// One folder, whose requests go to `url` unless a variable says otherwise.
    pub fn of_mock(mock: &Mock, url: &str) -> Self {
        let base = format!("{}-url", names::slug(&mock.slug));
        let requests = mock.routes.iter().map(|route| request(route, &base)).collect();
        let folder = Item { auth: Auth::None, ..Item::new(&mock.name, Content::Folder(requests)) };
        let (name, variables) = (mock.name.clone(), vec![Variable::new(base, url)]);
        Self { kind: "mock", name, items: vec![folder], variables, ..Self::default() }
    }
}

fn request(route: &Route, base: &str) -> Item {
    let (mut url, mut variables) = (format!("{{{{{base}}}}}"), Vec::new());
    for (literal, name) in PathPattern::new(&route.path).pieces() {
        url += &literal_template(literal);
        if let Some(name) = name {
            let is_plain =
                name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
            let name = if is_plain { name.to_owned() } else { format!("parameter{}", variables.len() + 1) };
            url += &format!("{{{{$path({name})}}}}");
            variables.push(Variable::with_example(name, "1"));
        }
    }
    let method = if route.method == Route::ANY { "GET" } else { &route.method }.to_owned();
    let content = Content::Request(Request { method, url, ..Request::default() }.into());
    Item { variables, ..Item::new(route.summary.clone().unwrap_or(route.key()), content) }
}
