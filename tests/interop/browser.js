// For ECHOLOT_BROWSER: follows redirects with cookies, and submits each form as the account `tester`.

const TYPED = { login: "tester", password: "any" };
const cookies = new Map();

/**
 * @param {string} tag
 * @param {string} name
 * @returns {string | undefined}
 */
const attribute = (tag, name) => tag.match(new RegExp(`\\s${name}="([^"]*)"`))?.[1];

let [url, body] = [new URL(process.argv.at(-1)), undefined];
for (let pages = 0; pages < 20; pages++) {
  const headers = { cookie: [...cookies.values()].join("; ") };
  const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
  for (const [cookie] of response.headers.getSetCookie().map((line) => line.split(";"))) {
    cookies.set(cookie.split("=")[0], cookie);
  }
  const [location, form] = [response.headers.get("location"), (await response.text()).match(/<form.*?<\/form>/s)?.[0]];
  if (!location && !form) process.exit(response.ok ? 0 : 1);
  const inputs = location ? undefined : form.match(/<input[^>]*>/g);
  const field = (input) => [attribute(input, "name"), attribute(input, "value") ?? TYPED[attribute(input, "name")]];
  [url, body] = [new URL(location ?? attribute(form, "action"), url), inputs && new URLSearchParams(inputs.map(field))];
}
process.exit(1);
