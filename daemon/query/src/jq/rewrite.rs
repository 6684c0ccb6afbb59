//! Rewrites a parsed filter into one that means to jaq what the original means to jq.

use std::cell::{Cell, RefCell};

use jaq_core::load::Arena;
use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Def, Pattern, Term};
use jaq_core::path::{Opt, Part, Path};

use super::builtins::{LAST_OR_NULL, MODIFY};
use super::syntax::{self, FilterTree};

/// Terms that are evaluated ahead of an expression, each with the variable that holds it. The last is the outermost
/// loop.
type Bindings<'s> = Vec<(FilterTree<'s>, &'s str)>;

/// Rewrites the definitions of one filter, with a method for each kind of syntax.
pub(super) struct Rewriter<'s> {
    /// Holds the names of the variables that are made up here.
    arena: &'s Arena,
    /// How many variables have been made up so far.
    variables: Cell<usize>,
    /// The name of each call without arguments so far.
    plain_calls: RefCell<Vec<&'s str>>,
}

impl<'s> Rewriter<'s> {
    pub fn new(arena: &'s Arena) -> Self {
        Self { arena, variables: Cell::new(0), plain_calls: RefCell::default() }
    }

    /// Rewrites a definition. In jq, a parameter `$name` can also be called as `name`. Parameters that no body calls so
    /// stay variables, which are faster.
    pub fn definition(&self, definition: Def<&'s str>) -> Def<&'s str> {
        let Def { name, mut args, body } = definition;
        let earlier_calls = self.plain_calls.borrow().len();
        let body = self.term(body);
        let calls = &self.plain_calls.borrow()[earlier_calls..];
        let mut bindings = Bindings::new();
        if args.iter().any(|parameter| parameter.strip_prefix('$').is_some_and(|plain| calls.contains(&plain))) {
            for parameter in args.iter_mut().rev() {
                if let Some(plain) = parameter.strip_prefix('$') {
                    bindings.push((Term::Call(plain, Vec::new()), *parameter));
                    *parameter = plain;
                }
            }
        }
        Def { name, args, body: bind(bindings, body) }
    }

    fn term(&self, term: FilterTree<'s>) -> FilterTree<'s> {
        let boxed = |inner: Box<FilterTree<'s>>| Box::new(self.term(*inner));
        match term {
            Term::Var("$ENV") => Term::Obj(Vec::new()),
            Term::Id | Term::Recurse | Term::Num(_) | Term::Var(_) | Term::Break(_) => term,
            Term::Str(format, parts) => self.string(format, parts),
            Term::Path(head, path) => self.path(*head, path),
            Term::BinOp(left, operator, right) => {
                let (left, operator, right) = syntax::without_carriers(*left, operator, *right);
                self.operation(self.term(left), operator, self.term(right))
            }
            Term::Fold(keyword, source, pattern, arguments) => {
                let arguments = fold_arguments(keyword, self.terms(arguments));
                Term::Fold(keyword, boxed(source), self.pattern(pattern), arguments)
            }
            Term::Arr(items) => Term::Arr(items.map(boxed)),
            Term::Obj(members) => {
                let member = |(key, value): (_, Option<_>)| (self.term(key), value.map(|value| self.term(value)));
                Term::Obj(members.into_iter().map(member).collect())
            }
            Term::Neg(inner) => Term::Neg(boxed(inner)),
            Term::Label(name, body) => Term::Label(name, boxed(body)),
            Term::TryCatch(body, handler) => Term::TryCatch(boxed(body), handler.map(boxed)),
            Term::IfThenElse(branches, otherwise) => {
                let branches = branches.into_iter().map(|(condition, body)| (self.term(condition), self.term(body)));
                Term::IfThenElse(branches.collect(), otherwise.map(boxed))
            }
            Term::Def(definitions, body) => {
                Term::Def(definitions.into_iter().map(|inner| self.definition(inner)).collect(), boxed(body))
            }
            Term::Call(name, arguments) => {
                if arguments.is_empty() {
                    self.plain_calls.borrow_mut().push(name);
                }
                Term::Call(name, self.terms(arguments))
            }
        }
    }

    fn terms(&self, terms: Vec<FilterTree<'s>>) -> Vec<FilterTree<'s>> {
        terms.into_iter().map(|term| self.term(term)).collect()
    }

    fn pattern(&self, pattern: Pattern<&'s str>) -> Pattern<&'s str> {
        match pattern {
            Pattern::Var(_) => pattern,
            Pattern::Arr(items) => Pattern::Arr(items.into_iter().map(|item| self.pattern(item)).collect()),
            Pattern::Obj(members) => {
                Pattern::Obj(members.into_iter().map(|(key, inner)| (self.term(key), self.pattern(inner))).collect())
            }
        }
    }

    /// Rewrites a binary operation, whose operands are rewritten already.
    fn operation(&self, left: FilterTree<'s>, operator: BinaryOp<&'s str>, right: FilterTree<'s>) -> FilterTree<'s> {
        // jaq's own updates make no parents and follow other rules, so every assignment becomes a call.
        let modify = |places, update| Term::Call(MODIFY, vec![places, update]);
        let mut bindings = Bindings::new();
        let body = match operator {
            BinaryOp::Update => modify(left, right),
            BinaryOp::Assign => modify(left, self.hoist(right, &mut bindings)),
            BinaryOp::UpdateAlt => modify(left, binary(Term::Id, BinaryOp::Alt, self.hoist(right, &mut bindings))),
            BinaryOp::UpdateMath(math) => {
                modify(left, binary(Term::Id, BinaryOp::Math(math), self.hoist(right, &mut bindings)))
            }
            // In jq, the right operand is the outer loop: `(1, 2) + (10, 20)` gives 11, 12, 21 and 22.
            BinaryOp::Math(_) | BinaryOp::Cmp(_) if !is_constant(&left) => {
                binary(left, operator, self.hoist(right, &mut bindings))
            }
            // As a path, jaq's `//` would also lead to the places on its left that hold null or false.
            BinaryOp::Alt => {
                let if_true = Term::IfThenElse(vec![(Term::Id, Term::Id)], Some(Box::new(nothing())));
                binary(pipe(left, if_true), operator, right)
            }
            BinaryOp::Pipe(pattern) => {
                binary(left, BinaryOp::Pipe(pattern.map(|pattern| self.pattern(pattern))), right)
            }
            _ => binary(left, operator, right),
        };
        bind(bindings, body)
    }

    /// Rewrites a string. In jq, its last `\(…)` is the outermost loop.
    fn string(&self, format: Option<&'s str>, parts: Vec<StrPart<&'s str, FilterTree<'s>>>) -> FilterTree<'s> {
        let mut bindings = Bindings::new();
        let parts = parts.into_iter().map(|part| match part {
            StrPart::Term(inner) => StrPart::Term(self.hoist(self.term(inner), &mut bindings)),
            literal => literal,
        });
        let body = Term::Str(format, parts.collect());
        bind(bindings, body)
    }

    /// Rewrites a path. In jq, its last index is the outermost loop, and the start of a slice is outside of its end.
    fn path(&self, head: FilterTree<'s>, path: Path<FilterTree<'s>>) -> FilterTree<'s> {
        let mut bindings = Bindings::new();
        let mut index = |term| self.hoist(self.term(term), &mut bindings);
        let parts = path.0.into_iter().map(|(part, optional)| match part {
            Part::Index(key) => (Part::Index(index(key)), optional),
            Part::Range(start, end) => {
                let end = end.map(&mut index);
                (Part::Range(start.map(&mut index), end), optional)
            }
        });
        let body = Term::Path(Box::new(self.term(head)), Path(parts.collect()));
        bind(bindings, body)
    }

    /// Moves a term that is not constant into `bindings`, and returns what to write in its place.
    fn hoist(&self, term: FilterTree<'s>, bindings: &mut Bindings<'s>) -> FilterTree<'s> {
        if is_constant(&term) {
            return term;
        }
        self.variables.set(self.variables.get() + 1);
        // A variable of the filter's own cannot start with a digit.
        let name: &'s str = self.arena.alloc(format!("${}", self.variables.get()));
        bindings.push((term, name));
        Term::Var(name)
    }
}

/// Rewrites the arguments of a `reduce` or a `foreach`. When an update has several results, jaq goes on from each, and
/// when it has none, jaq stops. jq goes on from the last result, or from null.
fn fold_arguments<'s>(keyword: &str, mut arguments: Vec<FilterTree<'s>>) -> Vec<FilterTree<'s>> {
    if arguments.len() < 2 {
        return arguments;
    }
    let mut rest = arguments.split_off(2);
    let update = arguments.remove(1);
    let start = arguments.remove(0);
    if keyword == "reduce" {
        return [vec![start, Term::Call(LAST_OR_NULL, vec![update])], rest].concat();
    }
    // The state of a `foreach` becomes the list of all results of its latest update.
    let list = |items| Term::Arr(Some(Box::new(items)));
    let last = step(Term::Id, Part::Index(Term::Num("-1")));
    let extract = if rest.is_empty() { Term::Id } else { rest.remove(0) };
    let each = step(Term::Id, Part::Range(None, None));
    [vec![pipe(start, list(Term::Id)), list(pipe(last, update)), pipe(each, extract)], rest].concat()
}

/// Whether the term has exactly one result, whatever its input.
fn is_constant(term: &FilterTree) -> bool {
    match term {
        Term::Num(_) | Term::Var(_) => true,
        Term::Str(_, parts) => !parts.iter().any(|part| matches!(part, StrPart::Term(_))),
        _ => false,
    }
}

/// Puts `term as $name | …` around `body` for each binding.
fn bind<'s>(bindings: Bindings<'s>, body: FilterTree<'s>) -> FilterTree<'s> {
    bindings.into_iter().fold(body, |body, (term, name)| binary(term, BinaryOp::Pipe(Some(Pattern::Var(name))), body))
}

/// Returns `empty` written as `{}[] as $_ | .`, since a filter may have defined that name anew.
fn nothing<'s>() -> FilterTree<'s> {
    bind(vec![(step(Term::Obj(Vec::new()), Part::Range(None, None)), "$_")], Term::Id)
}

/// Returns the path that takes one step from `head`.
fn step<'s>(head: FilterTree<'s>, part: Part<FilterTree<'s>>) -> FilterTree<'s> {
    Term::Path(Box::new(head), Path(vec![(part, Opt::Essential)]))
}

fn pipe<'s>(left: FilterTree<'s>, right: FilterTree<'s>) -> FilterTree<'s> {
    binary(left, BinaryOp::Pipe(None), right)
}

fn binary<'s>(left: FilterTree<'s>, operator: BinaryOp<&'s str>, right: FilterTree<'s>) -> FilterTree<'s> {
    Term::BinOp(Box::new(left), operator, Box::new(right))
}
