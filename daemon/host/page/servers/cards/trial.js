import { button, fill, h } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { badge, card, code, field, problem, select, warning } from "../../lib/parts.js";
import { call } from "../../lib/rpc.js";

/** @import {Session} from "../session.js" */
/** @typedef {{calls: {tool: string, arguments: unknown, problems: string[]}[], text: string, inputTokens: number | null, warnings: string[]}} Trial */

/** @type {[string, string][]} */
const PROVIDERS = [["anthropic", "Anthropic"], ["openai", "OpenAI or compatible"], ["gemini", "Google Gemini"]];

/** @param {Session} session */
export function trialCard(session) {
  const model = h("input", { required: true, placeholder: "As the provider names it" });
  const address = h("input", { type: "url", placeholder: "The provider's own" });
  // Each provider has its own address, since its key is sent there.
  const recall = () => {
    const last = JSON.parse(localStorage.getItem(`model.${provider.value}`) ?? "{}");
    [model.value, address.value] = [last.model ?? "", last.base_url ?? ""];
  };
  const provider = select(PROVIDERS, localStorage.getItem("provider") ?? "", { onchange: () => recall() });
  recall();
  const prompt = h("input", { required: true, placeholder: "What a user would ask" });
  const [ask, result] = [h("button", "primary", "Ask"), h("div", "stack")];

  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    const connect = await session.connectAsking("Try");
    if (!connect) return;
    const settings = { provider: provider.value, model: model.value.trim(), base_url: address.value.trim() || null };
    localStorage.setItem("provider", provider.value);
    localStorage.setItem(`model.${provider.value}`, JSON.stringify(settings));
    const asking = new AbortController();
    ask.disabled = true;
    fill(result, h("div", "row", h("p", "muted", "Asking the model…"), button("Cancel", () => asking.abort())));
    const order = { connect, prompt: prompt.value, model_timeout_ms: 180_000, ...settings };
    fill(result, await call("mcp.try", order, { signal: asking.signal }).then(outcome, problem));
    ask.disabled = false;
  };
  return card("Try with a model", h("span", "muted", "No tool is called. The key comes from the shell that opened this page."),
    h("form", { class: "stack", onsubmit },
      h("div", "row fields", field("Provider", provider), field("Model", model), field("Base URL", address)),
      h("div", "row fields", field("Prompt", prompt), ask),
      result));
}

/** @param {Trial} trial */
function outcome({ calls, text, inputTokens, warnings }) {
  return h("div", "stack",
    calls.length === 0 && h("p", {}, "The model calls no tool."),
    calls.map((chosen) => [
      h("p", {}, "The model calls ", h("strong", "mono", chosen.tool), " ", chosen.problems.length > 0 ? badge("would fail", "bad") : badge("fits the schema", "good")),
      code(JSON.stringify(chosen.arguments, null, 2)),
      ...chosen.problems.map((message) => problem({ code: "", message })),
    ]),
    text && h("p", "long", text),
    warnings.map(warning),
    inputTokens !== null && h("p", "muted", `The provider counted ${count(inputTokens, "input token")}.`));
}
