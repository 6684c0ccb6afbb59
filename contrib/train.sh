#!/usr/bin/env bash
# Gives a binary a day's usual work, so that `optimise.sh` can see which of its code runs. It needs only loopback.
#
#   contrib/train.sh ECHOLOT [ROUNDS]
#
# What is missing here is built for size, and starts a little slower. Profiles go to the folder in PROFILES.
set -euo pipefail

[ $# -gt 0 ] || { echo "Usage: $0 ECHOLOT [ROUNDS]" >&2; exit 2; }
binary=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
rounds=${2:-100}
scratch=$(mktemp -d)
mode=headless

# Becomes Echolot, without the person's own state, secrets or proxies. Each kind of command gets its own profile.
become() {
    local line="$mode${*:1:3}"
    exec env -i PATH="$PATH" HOME="$scratch" ECHOLOT_KEYCHAIN=0 ECHOLOT_SECRET_API_KEY=a-key-for-training \
        LLVM_PROFILE_FILE="${PROFILES:-$scratch}/${line//[^a-z]/}-%m.profraw" "$binary" "$@"
}

# A process writes its profile only if it ends by itself, so each is asked to, and waited for.
finish() {
    for started in $(jobs -p); do
        kill "$started" 2>/dev/null || true
    done
    wait
    rm -rf "$scratch"
}
trap finish EXIT

fail() {
    printf 'Training failed at: %s\n%s\n' "$1" "$2" >&2
    exit 1
}

run() {
    local output
    output=$(become "$@" 2>&1 </dev/null) || fail "echolot $*" "$output"
}

# Leaves a command running, once its output matches the pattern in the first argument.
start() {
    local pattern=$1 deadline=$((SECONDS + 60)) log
    shift
    log=$(mktemp "$scratch/log.XXXXXX")
    become "$@" >"$log" 2>&1 </dev/null &
    until [[ $(<"$log") =~ $pattern ]]; do
        if ((SECONDS > deadline)) || ! kill -0 $! 2>/dev/null; then
            fail "echolot $*" "$(<"$log")"
        fi
        sleep 0.1
    done
}

# Leaves the agent's result in $answer.
ask() {
    printf '{"jsonrpc":"2.0","id":%d,"method":"%s","params":%s}\n' $((++id)) "$1" "$2" >&3
    while read -r answer <&4 && [[ $answer != *"\"id\":$id,"* ]]; do :; done
    [[ $answer == *'"result":'* && $answer != *'"isError":true'* ]] || fail "$1 $2" "$answer$(<"$scratch/errors")"
}

call() {
    ask tools/call "{\"name\":\"$1\",\"arguments\":$2}"
}

# Runs its arguments on an agent connection.
as_agent() {
    local id=0
    become mcp serve <"$scratch/in" 2>"$scratch/errors" >"$scratch/out" &
    {
        ask initialize '{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"training","version":"1"}}'
        echo '{"jsonrpc":"2.0","method":"notifications/initialized"}' >&3
        ask tools/list '{}'
        "$@"
    } 3>"$scratch/in" 4<"$scratch/out"
    wait $!
}

small_calls() {
    call list_requests '{"query":"berth"}'
    for _ in {1..10}; do
        call send_request '{"path":"plain/1"}'
        call send_request '{"path":"plain/account"}'
    done
    call send_request '{"path":"berths/list"}'
    call send_request '{"path":"berths/find"}'
}

large_response() {
    call send_request '{"path":"soundings/list"}'
    [[ $answer =~ h_[0-9a-f]+ ]] || fail "a handle" "$answer"
    local handle=${BASH_REMATCH[0]} query
    for query in '"jsonpath":"$.soundings[?@.depth < 200].id"' '"jq":".soundings | map(.depth) | max"' '"regex":"ro.k"'; do
        call query_response "{\"handle\":\"$handle\",$query}"
    done
}

usual_work() {
    for ((round = 0; round < rounds; round++)); do
        run mcp call local --tool list_requests -a query=account
        run mcp call marina --tool find_berths -a metres=10
        run mcp check --url "$api/mcp" --header 'Authorization: Bearer a-key-for-training' --json
        run send plain/account
        run run --folder plain
        as_agent small_calls
    done
    as_agent large_response
    run mcp check local --quality
    run validate
    run history list
    run spec lint specs/marina.yaml
}

# Its name, its path and its check.
write_request() {
    printf 'url = "{{baseUrl}}%s"\nassertions = [{%s}]\n' "$2" "$3" >"requests/plain/$1.req.toml"
}

cd "$scratch"
mkfifo in out
run init --example Marina.echolot
run import Marina.echolot/specs/marina.yaml --workspace Imported.echolot
cd Marina.echolot
start 'http://127.0.0.1:[0-9]+' demo --api 0
api=${BASH_REMATCH[0]}
sed -i.old -e "s|http://127.0.0.1:4010|$api|" -e /max-requests-per-minute/d workspace.toml
mkdir requests/plain
write_request account /account 'target = "status", expected = 200'
for number in {1..20}; do
    write_request "$number" "/berths?page=$number" 'target = "json", path = "$.berths.length", check = "at-least", expected = 1'
done
run mcp add local -- "$binary" --headless mcp serve "$scratch/Imported.echolot"

usual_work
start 'is listening' daemon run
mode=daemon
usual_work
# Without a daemon, all of that would have gone headless.
run daemon status
