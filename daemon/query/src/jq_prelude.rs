//! What jq has and jaq lacks, and the built-ins whose results would differ from jq's without an error.

use jaq_core::load::{self, parse::Def};

/// A later definition hides an earlier one, so a name that ends in `_` keeps jaq's own within reach.
const SOURCE: &str = r#"
def IN(candidates): . as $value | any(candidates; . == $value);
def IN(given; candidates): [candidates] as $all | any(given; IN($all[]));
def INDEX(rows; name): [rows | {(name | tostring): .}] | add // {};
def INDEX(name): INDEX(.[]; name);
def trimstr($edge): ltrimstr($edge) | rtrimstr($edge);
def tostream:
    def under($path):
        if (isarray or isobject) and length > 0
        then (keys_unsorted[] as $key | .[$key] | under($path + [$key])), [$path + keys_unsorted[-1:]]
        else [$path, .] end;
    under([]);

def join_(separator): join(separator);
def join($separator): [.[] | if . == null then "" end] | join_($separator);
def row_($separator; escape):
    if isarray and all(isarray or isobject | not) then map(if isstring then escape end) | join($separator)
    else error("a row must be an array of strings, numbers, booleans and nulls") end;
def @csv: row_(","; "\"" + (. / "\"" | join("\"\"")) + "\"");
def @tsv: row_("\t"; reduce (["\\", "\\\\"], ["\t", "\\t"], ["\n", "\\n"], ["\r", "\\r"]) as [$raw, $escaped]
    (.; . / $raw | join($escaped)));

def from_entries:
    def name: .key // .name // .Key // .Name // error("an entry has no `key`") | tostring;
    map({(name): if has("value") then .value else .Value end}) | add // {};
def with_entries(change): to_entries | map(change) | from_entries;
def flatten_($depth): flatten($depth);
def flatten($depth): [.[]] | flatten_($depth) // [];
def flatten_: flatten;
def flatten: [.[]] | flatten_;
def leaf_paths: paths(scalars);

def setpath($path; $value):
    if $path == [] then $value else $path[0] as $step
        | if . == null then if $step | isstring then {} else [] end end
        | if isarray and ($step | isnumber) then . + [range(length; $step + 1) | null] end
        | .[$step] |= setpath($path[1:]; $value)
    end;
def pick(wanted): . as $whole | reduce path(wanted) as $path (null; setpath($path; $whole | getpath($path)));

# Every path means a place in the input, so each array and object is made anew in one pass.
def delpaths($paths):
    def resolved($indexes):
        $indexes[.[0]] as $meant
        | if $meant | isarray | not then [$meant] + .[1:]
          elif length == 1 then $meant[] | [.]
          else .[1:] | resolved($meant) end;
    def without($paths):
        if $paths == null then . elif any($paths[]; . == []) then empty elif isarray or isobject then
            keys_unsorted as $keys
            | (if isarray then $paths | map(resolved($keys)) else $paths end
                | group_by(.[0]) | map({(.[0][0]): map(.[1:])}) | add) as $under
            | if isarray then [$keys[] as $key | .[$key] | without($under[$key])]
              else [$keys[] as $key | {($key): (.[$key] | without($under[$key]))}] | add // {} end
        end;
    [without($paths)][0];
def del(unwanted): delpaths([path(unwanted)]);
"#;

pub(crate) fn definitions() -> impl Iterator<Item = Def<&'static str>> {
    let own = load::parse(SOURCE, |parser| parser.defs()).expect("constant definitions");
    jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs()).chain(own)
}
