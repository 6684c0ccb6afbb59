//! `mcp try`, against a stand-in for each provider's API.

use serde_json::{Value, json};

use crate::support::{Mode, Output, World, leaks};

/// Has the test API answer with `answer`, whatever path the provider's API adds.
fn ask(world: &World, provider: &str, status: u16, answer: &Value) -> Output {
    let base = format!("{}/say/?status={status}", world.api.url);
    let base = reqwest::Url::parse_with_params(&base, [("text", answer.to_string())]).unwrap().to_string();
    world
        .inspect(&["try", "Say hi", "--provider", provider, "--model", "m1", "--base-url", &base], &["journal=journal"])
}

fn choosing(provider: &str, tool: &str, arguments: &Value) -> Value {
    match provider {
        "anthropic" => {
            json!({"content": [{"type": "tool_use", "name": tool, "input": arguments}], "usage": {"input_tokens": 77}})
        }
        "openai" => {
            let call = json!({"type": "function", "function": {"name": tool, "arguments": arguments.to_string()}});
            json!({"choices": [{"message": {"content": null, "tool_calls": [call]}}], "usage": {"prompt_tokens": 77}})
        }
        _ => {
            let parts = json!([{"functionCall": {"name": tool, "args": arguments}}]);
            json!({"candidates": [{"content": {"parts": parts}}], "usageMetadata": {"promptTokenCount": 77}})
        }
    }
}

#[test]
fn each_provider_is_asked_in_its_own_way_and_nothing_is_called() {
    let providers = [
        ("anthropic", "ANTHROPIC_API_KEY", "x-api-key", "/v1/messages?", "/messages/0/content"),
        ("openai", "OPENAI_API_KEY", "authorization", "/chat/completions?", "/messages/0/content"),
        (
            "gemini",
            "GEMINI_API_KEY",
            "x-goog-api-key",
            "/v1beta/models/m1:generateContent?",
            "/contents/0/parts/0/text",
        ),
    ];
    for (provider, variable, header, path, prompt) in providers {
        let mut world = World::new(Mode::Headless);
        world.set(variable, leaks::ISSUED);
        let fitting = choosing(provider, "echo", &json!({"text": "hi"}));
        ask(&world, provider, 200, &fitting)
            .is(0, &[r#"m1 would call echo {"text":"hi"}"#, "fit the schema", "77 input tokens"]);

        let request = world.api.last();
        let body: Value = serde_json::from_str(&request.body).unwrap();
        assert!(request.path.contains(path) && request.header(header).unwrap().ends_with(leaks::ISSUED), "{request:?}");
        assert_eq!(body.pointer(prompt).unwrap(), "Say hi");
        assert_eq!(body["tools"], world.inspect(&["check", "--as", provider], &[]).json());

        ask(&world, provider, 200, &choosing(provider, "echo", &json!({"text": 1}))).is(1, &["$.text"]);
        ask(&world, provider, 200, &choosing(provider, "shout", &json!({}))).is(1, &["no such tool"]);
        let refusal = json!({"error": {"message": format!("Wrong key {}", leaks::ISSUED)}});
        ask(&world, provider, 401, &refusal).is(1, &["Wrong key [REDACTED]", variable]);
        assert_eq!(world.received("tools/call").len(), 0);
    }
}

#[test]
fn a_compatible_server_needs_no_key_and_may_choose_no_tool() {
    let world = World::new(Mode::Headless);
    let answer = json!({"choices": [{"message": {"content": "Hi!"}, "finish_reason": "stop"}]});
    ask(&world, "openai", 200, &answer).is(0, &["would call no tool", "It said: Hi!"]);
    assert_eq!(world.api.last().header("authorization"), None);
    ask(&world, "openai", 200, &json!({"hello": 1})).is(1, &["not the provider's API"]);
}
