# The functions that jaq lacks, and those whose results would differ from jq's.
# A later definition hides an earlier one, so a name that ends in `_` keeps jaq's own within reach.

def _refuse($why): error("\(_describe) \($why)");
def env: {};
def have_decnum: true;
def have_literal_numbers: true;

# Generators

def range_($from; $to; $by): range($from; $to; $by);
def range($from; $to; $by): if $by == 0 then empty else range_($from; $to; $by) end;
def range($from; $to):
    if [$from, $to] | all(type == "number") then range_($from; $to; 1) else error("Range bounds must be numeric") end;
def range($to): range(0; $to);
def limit_($count; results): limit($count; results);
def limit($count; results):
    if $count < 0 then error("limit doesn't support negative count") else limit_($count; results) end;
def skip_($count; results): skip($count; results);
def skip($count; results):
    if $count < 0 then error("skip doesn't support negative count") else skip_($count | floor; results) end;
def nth($index; results):
    if $index < 0 then error("nth doesn't support negative indices") else first(skip($index; results)) end;

# Numbers

def isfinite: type == "number" and (isinfinite | not);
def isnormal: type == "number" and (fabs | 2.2250738585072014e-308 <= . and . < infinite);
def normals: select(isnormal);
def nearbyint: rint;
def gamma: lgamma;
def significand_: significand;
def significand: significand_ + 0;
def toboolean:
    if . == true or . == "true" then true elif . == false or . == "false" then false
    else _refuse("cannot be parsed as a boolean") end;

# Arrays and objects

def reverse_: reverse;
def reverse: if type == "array" then reverse_ elif length == 0 then [] else .[length - 1] end;
def flatten($depth):
    def items($depth): .[] | if type == "array" and $depth != 0 then items($depth - 1) end;
    if $depth < 0 then error("flatten depth must not be negative") else [items($depth)] end;
def flatten: flatten(infinite);
def transpose: [range(map(length) | max // 0) as $column | map(.[$column])];
def combinations: if length == 0 then [] else .[0][] as $head | [$head] + (.[1:] | combinations) end;
def combinations(count): [range(count) as $_ | .] | combinations;
def bsearch($wanted):
    def between($start; $stop):
        if $start >= $stop then -1 - $start else (($start + $stop) / 2 | floor) as $middle
            | if .[$middle] == $wanted then $middle
              elif .[$middle] < $wanted then between($middle + 1; $stop)
              else between($start; $middle) end
        end;
    if type == "array" then between(0; length) else _refuse("cannot be searched from") end;
def from_entries:
    add(.[] | {(.key // .Key // .name // .Name): (if has("value") then .value else .Value end)}) // {};
def with_entries(change): to_entries | map(change) | from_entries;
def walk(change):
    def visit: if type == "array" then map(visit) elif type == "object" then .[] |= visit end | change;
    visit;

def IN(candidates): . as $value | any(candidates; . == $value);
def IN(given; candidates): [candidates] as $all | any(given; IN($all[]));
def INDEX(rows; name): add(rows | {(name | tostring): .}) // {};
def INDEX(name): INDEX(.[]; name);
def JOIN($index; rows; name): rows | [., $index[name]];
def JOIN($index; rows; name; combine): JOIN($index; rows; name) | combine;
def JOIN($index; name): [JOIN($index; .[]; name)];

# Paths

def getpath_($path): getpath($path);
def getpath($path): if $path | type == "array" then getpath_($path) else error("Path must be specified as an array") end;
def del(unwanted): delpaths([path(unwanted)]);
def pick(wanted): . as $whole | reduce path(wanted) as $path (null; setpath($path; $whole | getpath($path)));
def paths(condition): path_value(..) as [$path, $value] | $path | select($value | condition) | select(. != []);
def leaf_paths: paths(scalars);
def tostream:
    def under($path):
        if (type == "array" or type == "object") and length > 0
        then (keys_unsorted[] as $key | .[$key] | under($path + [$key])), [$path + keys_unsorted[-1:]]
        else [$path, .] end;
    under([]);
def fromstream(events):
    foreach events as $event ({};
        (if .is_whole then null else .value end) as $so_far
        | if $event | length == 2
          then {value: ($so_far | setpath($event[0]; $event[1])), is_whole: ($event[0] == [])}
          else {value: $so_far, is_whole: ($event[0] | length == 1)} end;
        select(.is_whole).value);
def truncate_stream(events): . as $depth | null | events | select(.[0] | length > $depth) | .[0] |= .[$depth:];

# Strings

def trimstr($edge): ltrimstr($edge) | rtrimstr($edge);
def implode_: implode;
def implode:
    def character:
        if type != "number" or isnan then _refuse("can't be imploded, unicode codepoint needs to be numeric") end
        | trunc | if . < 0 or . > 1114111 or (55296 <= . and . <= 57343) then 65533 end;
    if type == "array" then map(character) | implode_ else error("implode input must be an array") end;
def join($separator):
    def text: if type == "number" or type == "boolean" then tojson elif . == null then "" end;
    [.[] | text] | reduce (.[:1][], (.[1:][] | $separator, .)) as $part (""; . + $part);

def _replace($old; $new): . / $old | join($new);
def _row($name; $separator; escape):
    def cell:
        if type == "string" then escape
        elif type == "array" or type == "object" then _refuse("is not valid in a csv row")
        elif isnan then null end;
    if type == "array" then map(cell) | join($separator) else _refuse("cannot be \($name)-formatted, only array") end;
def @csv: _row("csv"; ","; "\"" + _replace("\""; "\"\"") + "\"");
def @tsv: _row("tsv"; "\t"; _replace("\\"; "\\\\") | _replace("\t"; "\\t") | _replace("\n"; "\\n") | _replace("\r"; "\\r"));
def @sh:
    def word:
        if type == "string" then "'\(escape_sh)'"
        elif type == "array" or type == "object" then _refuse("can not be escaped for shell")
        else tojson end;
    [if type == "array" then .[] end | word] | join(" ");
def @urid:
    tostring | if _test("%(?![0-9A-Fa-f]{2})"; null) or (decode_uri | contains("\ufffd")) and (_test("%EF%BF%BD|\ufffd"; "i") | not)
    then _refuse("is not a valid uri encoding") else decode_uri end;
# jq takes base64 without its padding, as in a JSON Web Token.
def @base64d:
    tostring | . as $text | .[:index("=")] | . + "=" * ((4 - length % 4) % 4)
    | try decode_base64 catch ($text | _refuse("is not valid base64 data"));
def format($name):
    if $name == "text" then @text elif $name == "json" then @json elif $name == "csv" then @csv
    elif $name == "tsv" then @tsv elif $name == "html" then @html elif $name == "sh" then @sh
    elif $name == "uri" then @uri elif $name == "urid" then @urid
    elif $name == "base64" then @base64 elif $name == "base64d" then @base64d
    else error("\($name) is not a valid format") end;

# Regular expressions

def _pattern_and_flags:
    if type == "string" then [.] elif type == "array" and length > 0 then . else error("\(type) not a string or array") end;
def _named_groups: add(.captures[] | select(.name != null) | {(.name): .string}) // {};
def test(pattern; flags): flags as $flags | _test(pattern; $flags);
def match(pattern; flags): flags as $flags | _search(pattern; $flags)[0][];
def capture(pattern; flags): match(pattern; flags) | _named_groups;
def test(given): (given | _pattern_and_flags) as [$pattern, $flags] | test($pattern; $flags);
def match(given): (given | _pattern_and_flags) as [$pattern, $flags] | match($pattern; $flags);
def capture(given): match(given) | _named_groups;
def scan($pattern; $flags): match($pattern; "g" + $flags) | if .captures == [] then .string else [.captures[].string] end;
def scan($pattern): scan($pattern; null);
def split($pattern; $flags): _search($pattern; "g" + $flags)[1];
def splits($pattern; $flags): split($pattern; $flags)[];
def splits($pattern): splits($pattern; null);
# A replacement with several results gives as many texts: the first of each match, then the second, and so on.
def sub($pattern; replacement; $flags):
    _search($pattern; $flags) as [$matches, $gaps]
    | [$matches[] | [_named_groups | replacement]] as $texts
    | (range($texts | map(length) | max // 0) as $turn
        | add(range($texts | length) as $at | $gaps[$at] + $texts[$at][$turn:$turn + 1][]) + $gaps[-1])
      // .;
def sub($pattern; replacement): sub($pattern; replacement; null);
def gsub($pattern; replacement; flags): sub($pattern; replacement; flags + "g");
def gsub($pattern; replacement): sub($pattern; replacement; "g");

# Dates

# A field may be out of its range, as after `.[2] += 40`.
def mktime_: mktime;
def mktime:
    if type != "array" or any(.[:8][]; type != "number" or isnan) then error("mktime requires parsed datetime inputs") end
    | (map(trunc) + [0, 0, 0, 0, 0, 0]) as [$year, $month, $day, $hour, $minute, $second]
    | ($month / 12 | floor) as $more_years
    | ([$year + $more_years, $month - 12 * $more_years, 1, 0, 0, 0] | mktime_)
      + (($day - 1) * 24 + $hour) * 3600 + $minute * 60 + $second;
def _with_fraction(broken_down): (. - floor) as $fraction | trunc | broken_down | .[5] += $fraction;
def gmtime_: gmtime;
def gmtime: _with_fraction(gmtime_);
def localtime_: localtime;
def localtime: _with_fraction(localtime_);
# These directives mean something else to jaq than to the C library.
def _as_in_c:
    if test("%[cxXrfNQq]") then
        {c: "%a %b %e %T %Y", x: "%D", X: "%T", r: "%I:%M:%S %p", f: "%%f", N: "%%N", Q: "%%Q", q: "%%q"} as $meanings
        | gsub("%(?<letter>.)"; $meanings[.letter] // "%\(.letter)")
    end;
def strftime_($format): strftime($format);
def strftime($format): if type == "array" then mktime else trunc end | strftime_($format | _as_in_c);
def strflocaltime_($format): strflocaltime($format);
def strflocaltime($format): if type == "array" then mktime | gmtime else trunc end | strflocaltime_($format | _as_in_c);
def strptime_($format): strptime($format);
# jaq cannot read the name of a time zone, and jq ignores it.
def strptime($format):
    . as $text
    | try (if $format | endswith(" %Z") then sub(" \\S+$"; "") end | strptime_($format | rtrimstr(" %Z") | _as_in_c))
      catch error("date \($text | tojson) does not match format \($format | tojson): \(.)");
# In the usual case, jaq's own functions give the same and are several times faster.
def todateiso8601_: todateiso8601;
def todateiso8601: if type == "number" and . >= 0 then trunc | todateiso8601_ else strftime("%Y-%m-%dT%H:%M:%SZ") end;
def todate: todateiso8601;
def fromdateiso8601_: fromdateiso8601;
def fromdateiso8601:
    if _test("^[0-9-]{10}T[0-9:]{8}Z$"; null) then fromdateiso8601_ else strptime("%Y-%m-%dT%H:%M:%SZ") | mktime end;
def fromdate: fromdateiso8601;
